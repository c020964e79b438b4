#include "input/json_text.h"

#include <string.h>

#define JSON_SPACES " \t\r\n"

/* Tells whether objects and lists nest more than `levels` deep. `value` is the first level. */
static bool is_deeper_than(json_t *value, int levels) {
    if (!json_is_object(value) && !json_is_array(value))
        return false;
    bool deeper = levels == 0;
    for (void *each = json_object_iter(value); each && !deeper;
         each = json_object_iter_next(value, each))
        deeper = is_deeper_than(json_object_iter_value(each), levels - 1);
    for (size_t i = 0; i < json_array_size(value) && !deeper; i++)
        deeper = is_deeper_than(json_array_get(value, i), levels - 1);
    return deeper;
}

static status fail_as_too_deep(void) {
    return fail(STATUS_USAGE, JSON_TEXT_TOO_DEEP, JSON_TEXT_MAX_DEPTH);
}

/* Says why Jansson refused `text`, in words that tell the user what happened to the file. */
static status fail_as_malformed(const char *text, size_t length, size_t first_line,
                                const json_error_t *error) {
    size_t line = first_line - 1 + (size_t)error->line;
    enum json_error_code code = json_error_code(error);
    size_t first = strspn(text, JSON_SPACES);
    if (first == length)
        return fail(STATUS_USAGE, "it is empty");
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
        return fail(STATUS_USAGE, "it is UTF-16; save it as UTF-8");
    if (code == json_error_stack_overflow)
        return fail_as_too_deep();
    /* If the file was cut inside a number, a word or a multibyte character, Jansson reports that
     * token as malformed. */
    bool at_end = code == json_error_premature_end_of_input || (size_t)error->position >= length ||
                  (code == json_error_invalid_utf8 && (unsigned char)text[length - 1] >= 0x80);
    bool is_bracket_wrong = code == json_error_invalid_syntax && text[length - 1] == '}';
    if (text[first] == '{' && at_end && !is_bracket_wrong &&
        code != json_error_end_of_input_expected)
        return fail(STATUS_USAGE, "it is cut short: the JSON ends early, at line %zu", line);
    return fail(STATUS_USAGE, "it is not valid JSON: line %zu: %s", line, error->text);
}

status json_text_parse_part(const char *text, size_t length, size_t first_line, json_t **root) {
    json_error_t error;
    *root = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    return *root ? STATUS_OK : fail_as_malformed(text, length, first_line, &error);
}

status json_text_parse(const char *text, size_t length, size_t flags, json_t **root) {
    json_error_t error;
    json_t *parsed = json_loadb(text, length, JSON_DECODE_ANY | flags, &error);
    if (!parsed)
        return fail_as_malformed(text, length, 1, &error);
    if (is_deeper_than(parsed, JSON_TEXT_MAX_DEPTH)) {
        json_decref(parsed);
        return fail_as_too_deep();
    }
    *root = parsed;
    return STATUS_OK;
}
