#include "transfer/remote/protocol/message.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "record/keys.h"

#include <stdlib.h>
#include <string.h>

static const unsigned char magic[] = {'G', 'M', 'B', 'R'};
static const char empty_body[] = "{}";
static const char digits[] = "0123456789abcdef";

enum { VERSION_AT = 4, KIND_AT = 6, LENGTH_AT = 8 };

typedef enum value_type { VALUE_FLAG, VALUE_COUNT, VALUE_TEXT, VALUE_BYTES } value_type;

static const struct {
    message_kind kind;
    const char *name;
    value_type type;
} fields[] = {
    {MESSAGE_HELLO, FIELD_TOKEN, VALUE_BYTES},   {MESSAGE_ADMITTED, FIELD_BUSY, VALUE_FLAG},
    {MESSAGE_WELCOME, KEY_HOST, VALUE_TEXT},     {MESSAGE_WELCOME, KEY_LIBRARY, VALUE_TEXT},
    {MESSAGE_PREPARE, FIELD_WRITE, VALUE_FLAG},  {MESSAGE_PREPARE, FIELD_GPU, VALUE_FLAG},
    {MESSAGE_PREPARE, FIELD_POOL, VALUE_FLAG},   {MESSAGE_PREPARE, KEY_BYTES, VALUE_COUNT},
    {MESSAGE_PREPARE, FIELD_BLOCK, VALUE_COUNT}, {MESSAGE_PREPARE, KEY_SEED, VALUE_COUNT},
    {MESSAGE_OFFER, FIELD_WORKER, VALUE_BYTES},  {MESSAGE_OFFER, FIELD_KEY, VALUE_BYTES},
    {MESSAGE_OFFER, FIELD_ADDRESS, VALUE_COUNT}, {MESSAGE_OFFER, FIELD_STAGED, VALUE_FLAG},
    {MESSAGE_OFFER, KEY_DEVICE, VALUE_TEXT},     {MESSAGE_REFUSAL, KEY_REASON, VALUE_TEXT},
    {MESSAGE_REFUSAL, FIELD_WRONG, VALUE_FLAG},  {MESSAGE_REFUSAL, FIELD_UNSUPPORTED, VALUE_FLAG},
    {MESSAGE_DROP, KEY_REASON, VALUE_TEXT},
};

static size_t number_read(const unsigned char *bytes, int width) {
    size_t number = 0;
    for (int i = 0; i < width; i++)
        number = number << 8 | bytes[i];
    return number;
}

static void number_write(unsigned char *bytes, int width, size_t number) {
    for (int i = width - 1; i >= 0; i--, number >>= 8)
        bytes[i] = (unsigned char)number;
}

static bool has_type(const json_t *value, value_type type) {
    if (type == VALUE_FLAG)
        return json_is_boolean(value);
    if (type == VALUE_COUNT)
        return json_is_integer(value) && json_integer_value(value) >= 0;
    if (!json_is_string(value))
        return false;
    size_t length = json_string_length(value);
    return type == VALUE_TEXT ||
           (length % 2 == 0 && strspn(json_string_value(value), digits) == length);
}

static status check_body(message_kind kind, const json_t *body) {
    if (!json_is_object(body))
        return fail(STATUS_FAILED, "sent a message whose body is not a JSON object");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].kind == kind &&
            !has_type(json_object_get(body, fields[i].name), fields[i].type))
            return fail(STATUS_FAILED, "sent a message without a valid '%s'", fields[i].name);
    return STATUS_OK;
}

static status check_header(const unsigned char *header) {
    size_t version = number_read(header + VERSION_AT, 2), kind = number_read(header + KIND_AT, 2);
    if (version != MESSAGE_VERSION)
        return fail(STATUS_FAILED,
                    "speaks version %zu of the protocol, not %d; run the same "
                    "gemmbench on both sides",
                    version, MESSAGE_VERSION);
    if (kind == MESSAGE_NONE || kind >= MESSAGE_KINDS)
        return fail(STATUS_FAILED, "sent a message of an unknown kind");
    if (number_read(header + LENGTH_AT, 4) > MESSAGE_MAX_BYTES - MESSAGE_HEADER_BYTES)
        return fail(STATUS_FAILED, "sent a message of more than %d bytes", MESSAGE_MAX_BYTES);
    return STATUS_OK;
}

status message_parse(const unsigned char *bytes, size_t count, message *parsed, size_t *used) {
    *parsed = (message){0};
    *used = 0;
    if (count > 0 && memcmp(bytes, magic, size_min(count, sizeof magic)) != 0)
        return fail(STATUS_FAILED, "does not speak gemmbench's protocol");
    if (count < MESSAGE_HEADER_BYTES)
        return STATUS_OK;
    status outcome = check_header(bytes);
    size_t length = number_read(bytes + LENGTH_AT, 4);
    if (outcome != STATUS_OK || count - MESSAGE_HEADER_BYTES < length)
        return outcome;
    message whole = {
        .kind = (message_kind)number_read(bytes + KIND_AT, 2),
        .body = json_loadb((const char *)bytes + MESSAGE_HEADER_BYTES, length,
                           JSON_REJECT_DUPLICATES, NULL),
    };
    outcome = check_body(whole.kind, whole.body);
    if (outcome != STATUS_OK) {
        message_clear(&whole);
        return outcome;
    }
    *parsed = whole;
    *used = MESSAGE_HEADER_BYTES + length;
    return STATUS_OK;
}

unsigned char *message_encode(message_kind kind, const json_t *body, size_t *count) {
    size_t length = body ? json_dumpb(body, NULL, 0, JSON_COMPACT) : strlen(empty_body);
    unsigned char *bytes = xmalloc(MESSAGE_HEADER_BYTES + length + 1);
    char *text = (char *)bytes + MESSAGE_HEADER_BYTES;
    memcpy(bytes, magic, sizeof magic);
    number_write(bytes + VERSION_AT, 2, MESSAGE_VERSION);
    number_write(bytes + KIND_AT, 2, kind);
    number_write(bytes + LENGTH_AT, 4, length);
    if (body)
        require_zero(json_dumpb(body, text, length, JSON_COMPACT) != length, "json_dumpb");
    else
        memcpy(text, empty_body, sizeof empty_body);
    *count = MESSAGE_HEADER_BYTES + length;
    return bytes;
}

void message_clear(message *self) {
    json_decref(self->body);
    *self = (message){0};
}

void message_set_bytes(json_t *body, const char *key, const void *bytes, size_t count) {
    char *text = xcalloc(count + 1, 2);
    for (size_t i = 0; i < count; i++) {
        unsigned char byte = ((const unsigned char *)bytes)[i];
        text[2 * i] = digits[byte >> 4];
        text[2 * i + 1] = digits[byte & 15];
    }
    props_set_text(body, key, text);
    free(text);
}

static unsigned digit_value(char digit) {
    return (unsigned)(strchr(digits, digit) - digits);
}

unsigned char *message_bytes(const json_t *body, const char *key, size_t *count) {
    const char *text = props_text(body, key);
    *count = strlen(text) / 2;
    unsigned char *bytes = xmalloc(*count);
    for (size_t i = 0; i < *count; i++)
        bytes[i] = (unsigned char)(digit_value(text[2 * i]) << 4 | digit_value(text[2 * i + 1]));
    return bytes;
}
