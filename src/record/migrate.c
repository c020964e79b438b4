/* This is the only file that reads meaning out of a warning, a label, a title or a command line.
 * The words that it looks for are those of release 0.1.0. Do not change them when a message
 * changes. */
#include "record/migrate.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* Takes over `value`. */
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

/* 120604 for "cuBLASLt 12.6.4"; 0 for the title of another library. */
static json_int_t cublas_version_of(const char *title) {
    static const char name[] = "cuBLASLt ";
    if (!title || strncmp(title, name, strlen(name)) != 0)
        return 0;
    char *rest;
    json_int_t version = strtol(title + strlen(name), &rest, 10) % 100;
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

/* The overview has no name, so its command line goes straight on to the options. */
static const char *subcommand_of(const json_t *words) {
    const char *word = json_string_value(json_array_get(words, 1));
    return word && *word != '-' ? word : "";
}

/* Whether the command left the choice of devices alone, or took every GPU. */
static bool selects_whole_host(const json_t *words) {
    bool selects = false;
    for (size_t i = 1; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        size_t name = strncmp(word, "--device", 8) == 0 ? 8 : strncmp(word, "-b", 2) == 0 ? 2 : 0;
        if (name == 0)
            continue;
        const char *list = word[name] ? word + name + (word[name] == '=')
                                      : json_string_value(json_array_get(words, i + 1));
        if (list && (text_find(list, "gpu") >= 0 || text_find(list, "all") >= 0))
            return true;
        selects = true;
    }
    return !selects;
}

void migrate_run(run *record) {
    if (json_object_get(record->details, KEY_SUBCOMMAND))
        return;
    props_set_text(record->details, KEY_SUBCOMMAND, subcommand_of(record->command));
    add_fact(record->details, KEY_WHOLE_HOST, json_boolean(selects_whole_host(record->command)));
    for (size_t i = 0; i < record->result_count; i++)
        migrate_result(record->results[i]);
}
