/* This is the only file that reads meaning out of a warning, a label, a title or a command line.
 * The words that it looks for are those of release 0.1.0. Do not change them when a message
 * changes. */
#include "record/migrate.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Sets the fact unless the file has it already. Takes ownership of `value`. */
static void add_fact(json_t *details, const char *key, json_t *value) {
    if (json_object_get(details, key))
        json_decref(value);
    else
        props_set(details, key, value);
}

static bool any_line_has(const json_t *lines, const char *words) {
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (strstr(json_string_value(json_array_get(lines, i)), words))
            return true;
    return false;
}

/* Returns what follows `prefix`, or NULL if the text is NULL or does not start with it. */
static const char *after_prefix(const char *text, const char *prefix) {
    return text && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Returns 120604 for "cuBLASLt 12.6.4", and 0 for the title of another library. */
static json_int_t cublas_version_of(const char *title) {
    const char *digits = after_prefix(title, "cuBLASLt ");
    if (!digits)
        return 0;
    char *rest;
    json_int_t version = strtol(digits, &rest, 10) % 100;
    for (int part = 0; part < 2; part++)
        version = 100 * version + (*rest == '.' ? strtol(rest + 1, &rest, 10) % 100 : 0);
    return version;
}

static void migrate_result(result *item) {
    json_int_t cublas_version = cublas_version_of(item->library);
    if (cublas_version > 0)
        add_fact(item->details, KEY_CUBLAS_VERSION, json_integer(cublas_version));
    if (any_line_has(item->warnings, " kernel on a CPU with "))
        add_fact(item->details, KEY_OLD_BLAS_KERNEL, json_true());
    if (item->work_counts && strstr(item->work_counts, "written"))
        add_fact(item->details, KEY_COUNTS_READ_AND_WRITE, json_true());
    if (any_line_has(item->labels, "in cache"))
        add_fact(item->details, KEY_IN_CACHE, json_true());
    if (after_prefix(item->reason, "not started: "))
        add_fact(item->details, KEY_CUT_SHORT, value_text(CUT_SHORT_NOT_STARTED));
    else if (item->reason && strstr(item->reason, " hung: no answer for "))
        add_fact(item->details, KEY_CUT_SHORT, value_text(CUT_SHORT_HUNG));
}

/* The overview has no subcommand, so its second word is an option or is absent. */
static const char *subcommand_of(const json_t *words) {
    const char *word = json_string_value(json_array_get(words, 1));
    return word && *word != '-' ? word : "";
}

/* Tells whether the command had no --device option, or had one that took every GPU. */
static bool selects_whole_host(const json_t *words) {
    bool has_option = false;
    for (size_t i = 1; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        const char *rest = after_prefix(word, "--device");
        if (!rest)
            rest = after_prefix(word, "-b");
        if (!rest)
            continue;
        /* The list of devices follows the option in the same word, or is the next word. */
        const char *list =
            *rest ? rest + (*rest == '=') : json_string_value(json_array_get(words, i + 1));
        if (list && (text_find(list, "gpu") >= 0 || text_find(list, "all") >= 0))
            return true;
        has_option = true;
    }
    return !has_option;
}

/* Returns the last value that the command line gives a long option, or `fallback`. */
static const char *option_of(const run *record, const char *name, const char *fallback) {
    const char *value = NULL;
    for (size_t i = 1; i < json_array_size(record->command); i++) {
        const char *rest =
            after_prefix(json_string_value(json_array_get(record->command, i)), name);
        if (rest && (*rest == '=' || !*rest))
            value = *rest ? rest + 1 : json_string_value(json_array_get(record->command, i + 1));
    }
    return value ? value : fallback;
}

/* Returns 0 if the option was not given. */
static int64_t count_of_option(const run *record, const char *name) {
    int64_t count = 0;
    return parse_count(option_of(record, name, ""), &count) ? count : 0;
}

/* Returns how long the run's burns were to last, or 0 if it has none that goes by time. */
static double burn_seconds_of(const run *record) {
    bool is_full_check = props_is(record->details, KEY_LEVEL, "full");
    bool is_timed_burn = props_is(record->details, KEY_SUBCOMMAND, BENCHMARK_BURN) &&
                         !count_of_option(record, "--iterations");
    double seconds = 0;
    return (is_full_check || is_timed_burn) &&
                   parse_duration(option_of(record, "--duration", is_full_check ? "13m" : "60s"),
                                  &seconds)
               ? seconds
               : 0;
}

static bool is_burn(const result *item) {
    return strcmp(item->benchmark, BENCHMARK_BURN) == 0;
}

/* The burns of one device in a check shared its duration. */
static double turns_of(const run *record) {
    const char *device = NULL;
    double turns = 0;
    for (size_t i = 0; json_object_get(record->details, KEY_LEVEL) && i < record->result_count;
         i++) {
        const result *item = record->results[i];
        if (!device && is_burn(item))
            device = item->device;
        turns += is_burn(item) && result_is_on(item, device);
    }
    return fmax(turns, 1);
}

static void migrate_demands(run *record) {
    if (props_is(record->details, KEY_SUBCOMMAND, SUBCOMMAND_CHECK)) {
        add_fact(record->details, KEY_LEVEL, value_text(option_of(record, "--level", "quick")));
        if (count_of_option(record, "--expect-gpus"))
            add_fact(record->details, KEY_EXPECTED_GPUS,
                     json_integer(count_of_option(record, "--expect-gpus")));
    }
    double burn_seconds = burn_seconds_of(record), turns = turns_of(record), least_ms = 0;
    if (burn_seconds > 0)
        add_fact(record->details, KEY_ASKED_SECONDS, value_real(burn_seconds));
    if (!parse_number(option_of(record, "--min-time-ms", ""), &least_ms))
        least_ms = 0;
    int64_t iterations = count_of_option(record, "--iterations");
    iterations = iterations ? iterations : count_of_option(record, "--min-iters");
    for (size_t i = 0; i < record->result_count; i++) {
        result *item = record->results[i];
        bool goes_by_time = is_burn(item) && burn_seconds > 0;
        if (goes_by_time || least_ms > 0)
            add_fact(item->details, KEY_ASKED_SECONDS,
                     value_real(goes_by_time ? burn_seconds / turns : least_ms / 1000));
        if (iterations && !goes_by_time)
            add_fact(item->details, KEY_ASKED_ITERATIONS, json_integer(iterations));
    }
}

/* The labels say which results were unjudged. Without any, the run's finding is about them all. */
static void migrate_unjudged(run *record) {
    bool has_label = false, has_finding = false;
    for (size_t i = 0; i < record->result_count; i++)
        has_label |= any_line_has(record->results[i]->labels, "unjudged");
    for (size_t i = 0; i < record->finding_count; i++)
        has_finding |= strstr(record->findings[i]->message, "unjudged") != NULL;
    for (size_t i = 0; i < record->result_count; i++)
        if (has_label ? any_line_has(record->results[i]->labels, "unjudged") : has_finding)
            add_fact(record->results[i]->details, KEY_UNJUDGED, json_true());
}

void migrate_run(run *record) {
    if (json_object_get(record->details, KEY_SUBCOMMAND))
        return;
    props_set_text(record->details, KEY_SUBCOMMAND, subcommand_of(record->command));
    add_fact(record->details, KEY_WHOLE_HOST, json_boolean(selects_whole_host(record->command)));
    for (size_t i = 0; i < record->result_count; i++)
        migrate_result(record->results[i]);
    migrate_demands(record);
    migrate_unjudged(record);
}
