/* A file of hosts. Every name that comes out is fit for a scheduler's command line, and the names,
 * written out in full, are the same list. */
#include "fuzz.h"

#include "input/host_file.h"
#include "input/hostlist.h"
#include "input/table_text.h"

#include <ctype.h>
#include <stdio.h>

enum { LONGEST_NAME = 253 };

static void check_name(const char *name) {
    require(name && *name && strlen(name) <= LONGEST_NAME);
    for (; *name; name++)
        require(isalnum((unsigned char)*name) || strchr("._-", *name));
}

static void check_names(const json_t *names) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    require(json_array_size(names) > 0 && json_array_size(names) <= HOSTLIST_MAX_HOSTS);
    for (size_t i = 0; i < json_array_size(names); i++) {
        check_name(json_string_value(json_array_get(names, i)));
        fprintf(out, "%s\n", json_string_value(json_array_get(names, i)));
    }
    require(fclose(out) == 0);
    json_t *again = NULL;
    require(hostlist_parse(text, &again) == STATUS_OK);
    require(json_equal(again, names));
    json_decref(again);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    json_t *names = NULL;
    char *text = NULL, *column = NULL;
    status outcome = table_text_decode("typed", (const char *)data, size, &text);
    if (outcome == STATUS_OK)
        outcome = host_file_parse("typed", text, &names, &column);
    free(column);
    free(text);
    if (outcome == STATUS_OK)
        check_names(names);
    else
        fuzz_require_refusal(outcome, "typed");
    require((outcome == STATUS_OK) == (names != NULL));
    json_decref(names);
    return 0;
}
