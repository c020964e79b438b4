/* A command line, one word a line, the command first. What is accepted obeys its option's row, and
 * means the same when it is typed again in its plainest form. */
#include "fuzz.h"

#include "base/dtype.h"
#include "base/text.h"
#include "cli/command.h"

#include <math.h>

enum { MOST_WORDS = 32, MOST_RETYPED = 64 };

static void check_value(const axis *row, const json_t *value) {
    if (row->kind == AXIS_TEXT) {
        require(json_string_length(value) > 0);
    } else if (row->kind == AXIS_CHOICE || row->kind == AXIS_DTYPE) {
        const char *choices = row->choices ? row->choices : DTYPE_INPUT_NAMES;
        require(json_is_string(value) && text_find(choices, json_string_value(value)) >= 0);
    } else {
        bool whole = row->kind == AXIS_COUNT || row->kind == AXIS_BYTES;
        double number = json_number_value(value);
        require(whole ? json_is_integer(value) : json_is_real(value));
        require(isfinite(number) && !signbit(number) && (number > 0 || row->zero));
        require(row->max == 0 || number <= row->max);
    }
}

static void check_retyped(const axis *row, const json_t *value) {
    char *text = json_is_string(value) ? xstrdup(json_string_value(value))
                 : json_is_real(value) ? xformat("%.17g", json_real_value(value))
                                       : xformat("%lld", json_integer_value(value));
    json_t *again = json_array();
    require(axis_parse(row, text, again) == STATUS_OK);
    require(json_array_size(again) == 1 && json_equal(json_array_get(again, 0), value));
    json_decref(again);
    free(text);
}

static void check_row(const axis *row, const options *given) {
    const json_t *values = options_list(given, row->name);
    size_t count = json_array_size(values);
    bool has_value = row->kind != AXIS_FLAG && (row->fallback || options_given(given, row->name));
    require((count > 0) == has_value);
    require(count <= (row->many ? MAX_CASES : 1));
    for (size_t i = 0; i < count; i++)
        if (i < MOST_RETYPED || i + 1 == count) {
            check_value(row, json_array_get(values, i));
            check_retyped(row, json_array_get(values, i));
        }
}

static void check_expansion(const options *given) {
    double total = 1;
    const char *name;
    json_t *values, *combinations = NULL;
    json_object_foreach (given->values, name, values)
        total *= fmax(1, (double)json_array_size(values));
    if (total > MOST_RETYPED && total <= MAX_CASES)
        return; /* slow, and no different */
    require((axes_expand(given->values, &combinations) == STATUS_OK) == (total <= MAX_CASES));
    require(!combinations || (double)json_array_size(combinations) == total);
    json_decref(combinations);
}

static void check_line(const command *chosen, int count, char **words) {
    options given = {0};
    error_set("%s", "");
    status outcome = options_parse(chosen->tables, count, words, &given);
    if (outcome != STATUS_OK) {
        fuzz_require_refusal(outcome, "");
        require(strchr(error_text(), '-') && !given.values);
        return;
    }
    for (const axis *const *table = chosen->tables; *table; table++)
        for (const axis *row = *table; row->name; row++)
            if (options_row_in_effect(chosen->tables, row))
                check_row(row, &given);
    check_expansion(&given);
    outcome = shared_options_check(chosen, &given);
    if (outcome != STATUS_OK)
        fuzz_require_refusal(outcome, "--");
    options_clear(&given);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size), *rest = text, *words[MOST_WORDS];
    const char *name = strsep(&rest, "\n");
    int count = 0;
    while (rest && *rest && count < MOST_WORDS)
        words[count++] = strsep(&rest, "\n");
    for (const command *const *each = commands; *each; each++)
        if (strcmp((*each)->name, name) == 0)
            check_line(*each, count, words);
    free(text);
    return 0;
}
