/* This is the only file that reads meaning out of a warning, a label, a title or a command line.
 * The words that it looks for are those of release 0.1.0. Do not change them when a message
 * changes. */
#include "record/migrate.h"

#include "base/text.h"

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

void migrate_run(run *record) {
    if (json_object_get(record->details, KEY_SUBCOMMAND))
        return;
    props_set_text(record->details, KEY_SUBCOMMAND, subcommand_of(record->command));
    add_fact(record->details, KEY_WHOLE_HOST, json_boolean(selects_whole_host(record->command)));
    for (size_t i = 0; i < record->result_count; i++)
        migrate_result(record->results[i]);
}
