#include "judge/fleet/expected_hosts.h"

#include "base/text.h"
#include "input/hostlist.h"
#include "input/table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Whether the text is a list of hosts, and not the name of a file. A single plain name is more
 * likely a mistyped file, unless it is the node list of the current Slurm job. */
static bool is_list_itself(const char *given) {
    const char *job = getenv("SLURM_JOB_NODELIST");
    return (strpbrk(given, "[,") || (job && strcmp(job, given) == 0)) && !strchr(given, '/') &&
           access(given, F_OK) != 0;
}

status expected_hosts_read(const measure_context *context, const char *given, json_t **names) {
    (void)context;
    if (is_list_itself(given))
        return hostlist_parse("--expect-hosts", given, strlen(given), names);
    char *bytes = NULL;
    size_t size = 0;
    status outcome = table_read_bytes(given, TABLE_MAX_BYTES, &bytes, &size);
    if (outcome == STATUS_OK)
        outcome = hostlist_parse(given, bytes, size, names);
    free(bytes);
    return outcome;
}

void expected_hosts_report(const fleet *self, const json_t *expected, run *into) {
    json_t *whole = json_object(), *shortened = json_object();
    for (void *each = json_object_iter(self->hosts); each;
         each = json_object_iter_next(self->hosts, each)) {
        char *name = text_lower_case(json_object_iter_key(each));
        props_set_bool(whole, name, true);
        name[strcspn(name, ".")] = '\0';
        props_set_bool(shortened, name, true);
        free(name);
    }
    json_t *reported = json_object();
    for (size_t i = 0; i < json_array_size(expected); i++) {
        const char *typed = json_string_value(json_array_get(expected, i));
        char *name = text_lower_case(typed);
        bool known =
            props_bool(whole, name) || props_bool(shortened, name) || props_bool(reported, name);
        props_set_bool(reported, name, true);
        name[strcspn(name, ".")] = '\0';
        if (!known && !props_bool(whole, name))
            fleet_report(into, typed, NULL, VERDICT_INCOMPLETE, "missing",
                         "no file holds a measurement from %s", typed);
        free(name);
    }
    json_decref(reported);
    json_decref(shortened);
    json_decref(whole);
}
