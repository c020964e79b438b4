/* The bytes that a remote peer sends, and the address that is typed to reach it. A message reads
 * the same however TCP divides it, and again after it is encoded; no error quotes a token. */
#include "fuzz.h"

#include "transfer/remote/protocol/address.h"
#include "transfer/remote/protocol/message.h"

/* Short of its last byte, a good message is neither whole nor refused. */
static void check_prefix(const uint8_t *data, size_t count) {
    char *alone = fuzz_text(data, count);
    message parsed;
    size_t used;
    require(message_parse((unsigned char *)alone, count, &parsed, &used) == STATUS_OK);
    require(parsed.kind == MESSAGE_NONE && !parsed.body && used == 0);
    free(alone);
}

static void check_bytes(const json_t *body, const char *key) {
    size_t count;
    unsigned char *bytes = message_bytes(body, key, &count);
    json_t *again = json_object();
    message_set_bytes(again, key, bytes, count);
    require(json_equal(json_object_get(again, key), json_object_get(body, key)));
    json_decref(again);
    free(bytes);
}

static void check_fields(const message *parsed) {
    const json_t *body = parsed->body;
    if (parsed->kind == MESSAGE_HELLO)
        check_bytes(body, "token");
    if (parsed->kind == MESSAGE_OFFER) {
        check_bytes(body, "worker");
        check_bytes(body, "key");
        require(props_int(body, "address", -1) >= 0 && props_text(body, "device"));
    }
    if (parsed->kind == MESSAGE_PREPARE)
        require(props_int(body, "bytes", -1) >= 0 && props_int(body, "block", -1) >= 0);
    if (parsed->kind == MESSAGE_REFUSAL || parsed->kind == MESSAGE_DROP)
        require(props_text(body, "reason") && fuzz_is_utf8(props_text(body, "reason")));
}

static void check_encoded_again(const message *parsed) {
    size_t count, used;
    unsigned char *bytes = message_encode(parsed->kind, parsed->body, &count);
    message again;
    require(message_parse(bytes, count, &again, &used) == STATUS_OK && used == count);
    require(again.kind == parsed->kind && json_equal(again.body, parsed->body));
    message_clear(&again);
    free(bytes);
}

/* Gives the length of the first message, or 0 if there is no whole and good one. */
static size_t check_message(const uint8_t *data, size_t size) {
    message parsed;
    size_t used;
    status outcome = message_parse(data, size, &parsed, &used);
    if (outcome != STATUS_OK || parsed.kind == MESSAGE_NONE) {
        require(!parsed.body && used == 0);
        require(outcome == STATUS_OK ? size < MESSAGE_MAX_BYTES : !strstr(error_text(), "5ec2e7"));
        return 0;
    }
    require(parsed.kind < MESSAGE_KINDS && json_is_object(parsed.body));
    require(used > MESSAGE_HEADER_BYTES && used <= size && used <= MESSAGE_MAX_BYTES);
    for (size_t count = 0; count <= MESSAGE_HEADER_BYTES; count++)
        check_prefix(data, count);
    check_prefix(data, used - 1);
    check_fields(&parsed);
    check_encoded_again(&parsed);
    message_clear(&parsed);
    return used;
}

/* Parsing looks up no name and opens no socket. */
static void check_address(const char *text) {
    address parsed, again;
    status outcome = address_parse(text, false, &parsed);
    if (outcome != STATUS_OK) {
        fuzz_require_refusal(outcome, "");
        return;
    }
    long port = strtol(parsed.port, NULL, 10);
    require(*parsed.host && port >= 1 && port <= 65535);
    require(address_parse(address_format(&parsed).text, false, &again) == STATUS_OK);
    require(strcmp(again.host, parsed.host) == 0 && strcmp(again.port, parsed.port) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t at = 0, used = 1; used > 0; at += used)
        used = check_message(data + at, size - at);
    char *text = fuzz_text(data, size);
    check_address(text);
    free(text);
    return 0;
}
