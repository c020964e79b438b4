#include "record/parse.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Every function here gives NULL or false for text that it leaves to Jansson. None passes a NUL. */
typedef struct cursor {
    const char *at;
    int depth;
} cursor;

static json_t *take_value(cursor *self);

static char peek(cursor *self) {
    while (*self->at == ' ' || *self->at == '\n' || *self->at == '\r' || *self->at == '\t')
        self->at++;
    return *self->at;
}

static bool take(cursor *self, char expected) {
    bool found = peek(self) == expected;
    self->at += found;
    return found;
}

/* The end of the run of printable ASCII that needs no decoding. */
static const char *plain_end(const char *at) {
    while ((unsigned char)(*at - ' ') < 0x60 && *at != '"' && *at != '\\')
        at++;
    return at;
}

static json_t *take_string(cursor *self) {
    const char *open = self->at, *end = plain_end(open + 1);
    if (*end == '"') {
        self->at = end + 1;
        return json_stringn_nocheck(open + 1, (size_t)(end - open - 1));
    }
    for (; *end != '"'; end += *end == '\\' && end[1] ? 2 : 1)
        if (!*end)
            return NULL;
    self->at = end + 1;
    return json_loadb(open, (size_t)(self->at - open), JSON_DECODE_ANY, NULL);
}

/* Gives how many there were. `value` wraps past 19 of them. */
static int take_digits(cursor *self, uint64_t *value) {
    const char *first = self->at;
    for (; *self->at >= '0' && *self->at <= '9'; self->at++)
        *value = 10 * *value + (uint64_t)(*self->at - '0');
    return (int)(self->at - first);
}

static json_t *take_number(cursor *self) {
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                  1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    const char *start = self->at;
    bool negative = *start == '-';
    uint64_t digits = 0;
    self->at += negative;
    int whole = take_digits(self, &digits), decimals = 0;
    if (!whole || whole > 18 || (whole > 1 && start[negative] == '0'))
        return NULL;
    if (*self->at == '.') {
        self->at++;
        decimals = take_digits(self, &digits);
        if (!decimals)
            return NULL;
    }
    bool exponent = *self->at == 'e' || *self->at == 'E';
    if (!exponent && !decimals)
        return json_integer(negative ? -(json_int_t)digits : (json_int_t)digits);
    /* Both are exact as doubles, so their quotient is correctly rounded. */
    if (!exponent && whole + decimals <= 19 && digits <= 1ULL << 53)
        return json_real((negative ? -1 : 1) * ((double)digits / tens[decimals]));
    char *end;
    double number = strtod(start, &end);
    self->at = end;
    return isfinite(number) ? json_real(number) : NULL;
}

static json_t *take_word(cursor *self, const char *word, json_t *value) {
    size_t length = strlen(word);
    if (strncmp(self->at, word, length) != 0)
        return NULL;
    self->at += length;
    return value;
}

static bool take_member(cursor *self, json_t *object) {
    char key[128];
    if (!take(self, '"'))
        return false;
    const char *end = plain_end(self->at);
    size_t length = (size_t)(end - self->at), before = json_object_size(object);
    if (*end != '"' || length >= sizeof key)
        return false;
    *(char *)mempcpy(key, self->at, length) = '\0';
    self->at = end + 1;
    json_t *value = take(self, ':') ? take_value(self) : NULL;
    return value && json_object_set_new_nocheck(object, key, value) == 0 &&
           json_object_size(object) > before;
}

static bool take_element(cursor *self, json_t *list) {
    json_t *value = take_value(self);
    return value && json_array_append_new(list, value) == 0;
}

static json_t *take_container(cursor *self, json_t *container, char close) {
    bool good = ++self->depth <= PARSE_MAX_DEPTH;
    self->at++;
    if (good && !take(self, close)) {
        do
            good = close == '}' ? take_member(self, container) : take_element(self, container);
        while (good && take(self, ','));
        good = good && take(self, close);
    }
    self->depth--;
    if (!good)
        json_decref(container);
    return good ? container : NULL;
}

static json_t *take_value(cursor *self) {
    switch (peek(self)) {
    case '{':
        return take_container(self, json_object(), '}');
    case '[':
        return take_container(self, json_array(), ']');
    case '"':
        return take_string(self);
    case 't':
        return take_word(self, "true", json_true());
    case 'f':
        return take_word(self, "false", json_false());
    case 'n':
        return take_word(self, "null", json_null());
    default:
        return take_number(self);
    }
}

static bool nests_too_deep(const char *text, size_t length) {
    long depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < length && depth <= PARSE_MAX_DEPTH; i++) {
        if (text[i] == '"')
            quoted = !quoted;
        else if (quoted)
            i += text[i] == '\\';
        else
            depth += (text[i] == '{' || text[i] == '[') - (text[i] == '}' || text[i] == ']');
    }
    return depth > PARSE_MAX_DEPTH;
}

status parse_json(const char *text, size_t length, json_t **root) {
    cursor self = {text, 0};
    json_t *value = take_value(&self);
    if (value && !peek(&self) && self.at == text + length) {
        *root = value;
        return STATUS_OK;
    }
    json_decref(value);
    if (nests_too_deep(text, length))
        return fail(STATUS_USAGE, "it nests deeper than the limit of %d levels", PARSE_MAX_DEPTH);
    json_error_t error;
    value = json_loadb(text, length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &error);
    if (value) {
        *root = value;
        return STATUS_OK;
    }
    char first = text[strspn(text, " \t\r\n")];
    bool at_end = json_error_code(&error) == json_error_premature_end_of_input ||
                  (size_t)error.position >= length;
    if (first == '{' && at_end && json_error_code(&error) != json_error_end_of_input_expected)
        return fail(STATUS_USAGE, "it is cut short: the JSON ends early, at line %d", error.line);
    return fail(STATUS_USAGE, "it is not valid JSON: line %d: %s", error.line, error.text);
}
