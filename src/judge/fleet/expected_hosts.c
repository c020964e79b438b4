#include "judge/fleet/expected_hosts.h"

#include "base/alloc.h"
#include "input/host_file.h"
#include "input/hostlist.h"
#include "input/table.h"
#include "record/groups.h"
#include "record/hosts.h"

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
    if (is_list_itself(given))
        return hostlist_parse(given, names) == STATUS_OK ? STATUS_OK
                                                         : table_blame("--expect-hosts", 0);
    char *text = NULL, *column = NULL;
    status outcome = table_read_text(given, &text);
    if (outcome == STATUS_OK)
        outcome = host_file_parse(given, text, names, &column);
    if (outcome == STATUS_OK && column)
        context->observer.notify("%s: the hosts are those of the column %s", given, column);
    free(column);
    free(text);
    return outcome;
}

/* The expected hosts and those that answered. The keys are the parts of a host_key. */
typedef struct roll {
    json_t *typed, *answered;  /* These map a whole name to its first spelling. */
    json_t *typed_by_label;    /* This maps a label to the first expected name that has it. */
    json_t *answered_by_label; /* This maps a label to a list of the names that answered. */
    /* This maps a label to its domain on either side, or to null if it has several. */
    json_t *domains;
} roll;

/* Adds a name to one side, and returns whether it is new there. */
static bool enrol(roll *self, json_t *side, const host_key *key, const char *name) {
    if (json_object_get(side, key->whole))
        return false;
    props_set_text(side, key->whole, name);
    bool is_alone = !json_object_get(self->domains, key->label) ||
                    props_is(self->domains, key->label, key->domain);
    if (*key->domain)
        props_set_text(self->domains, key->label, is_alone ? key->domain : NULL);
    return true;
}

static roll roll_create(const json_t *expected, json_t *hosts) {
    roll self = {json_object(), json_object(), json_object(), json_object(), json_object()};
    for (size_t i = 0; i < json_array_size(expected); i++) {
        const char *name = json_string_value(json_array_get(expected, i));
        host_key key = host_key_of(name);
        if (enrol(&self, self.typed, &key, name) && !props_text(self.typed_by_label, key.label))
            props_set_text(self.typed_by_label, key.label, name);
        host_key_clear(&key);
    }
    for (void *each = json_object_iter(hosts); each; each = json_object_iter_next(hosts, each)) {
        const char *name = json_object_iter_key(each);
        host_key key = host_key_of(name);
        if (!json_object_get(self.answered_by_label, key.label))
            props_set(self.answered_by_label, key.label, json_array());
        if (enrol(&self, self.answered, &key, name))
            list_add(json_object_get(self.answered_by_label, key.label), value_text(key.whole));
        host_key_clear(&key);
    }
    return self;
}

static void roll_clear(roll *self) {
    json_decref(self->typed);
    json_decref(self->answered);
    json_decref(self->typed_by_label);
    json_decref(self->answered_by_label);
    json_decref(self->domains);
}

/* If a label occurs with at most one domain, all the names that have it are one host. */
static bool is_one_host(const roll *self, const host_key *key) {
    const json_t *domain = json_object_get(self->domains, key->label);
    return !domain || (json_is_string(domain) &&
                       (!*key->domain || strcmp(json_string_value(domain), key->domain) == 0));
}

/* Returns the user's spelling of a host, or NULL if it is the same or the host is not expected. */
static const char *spelling_of(const roll *self, const char *host) {
    if (!host)
        return NULL;
    host_key key = host_key_of(host);
    const char *typed = is_one_host(self, &key) ? props_text(self->typed_by_label, key.label)
                                                : props_text(self->typed, key.whole);
    host_key_clear(&key);
    return typed && strcmp(typed, host) != 0 ? typed : NULL;
}

static void respell_text(const roll *self, json_t *host) {
    const char *typed = spelling_of(self, json_string_value(host));
    if (typed)
        require_zero(json_string_set(host, typed), "json_string_set");
}

static void respell_key(const roll *self, json_t *props, const char *key) {
    const char *typed = spelling_of(self, props_text(props, key));
    if (typed)
        props_set_text(props, key, typed);
}

/* `lists` is a run's tables or details. Its rows may have a host, and its pictures have members. */
static void respell_lists(const roll *self, json_t *lists) {
    for (void *each = json_object_iter(lists); each; each = json_object_iter_next(lists, each)) {
        const json_t *rows = json_object_iter_value(each);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *members = json_object_get(json_array_get(rows, i), KEY_MEMBERS);
            respell_key(self, json_array_get(rows, i), KEY_HOST);
            for (size_t j = 0; j < json_array_size(members); j++)
                respell_text(self, json_array_get(json_array_get(members, j), MEMBER_HOST));
        }
    }
}

static void respell(const roll *self, run *record) {
    for (size_t i = 0; i < record->finding_count; i++) {
        finding *found = record->findings[i];
        const char *typed = spelling_of(self, found->host);
        if (typed)
            xreplace(&found->host, typed);
        respell_key(self, found->details, KEY_PEER);
        const json_t *job_hosts = json_object_get(found->details, KEY_JOB_HOSTS);
        for (size_t j = 0; j < json_array_size(job_hosts); j++)
            respell_text(self, json_array_get(job_hosts, j));
    }
    respell_lists(self, record->tables);
    respell_lists(self, record->details);
}

static int by_name(const void *left, const void *right) {
    return fleet_name_order(*(const char *const *)left, *(const char *const *)right);
}

/* Names some of the hosts, in an order that does not depend on that of their files. */
static char *sorted_phrase(const json_t *hosts) {
    enum { SHOWN = 3 };
    size_t count = json_array_size(hosts);
    const char **names = xcalloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = json_string_value(json_array_get(hosts, i));
    qsort((void *)names, count, sizeof *names, by_name);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        list_add(sorted, value_text(names[i]));
    char *phrase = hosts_phrase(sorted, SHOWN);
    json_decref(sorted);
    free((void *)names);
    return phrase;
}

/* Returns why the files that might be from an expected host do not count, or NULL if there are
 * none. The caller frees it. */
static char *ambiguity_of(const roll *self, const host_key *key, const char *typed) {
    const json_t *namesakes = json_object_get(self->answered_by_label, key->label);
    if (*key->domain && json_object_get(self->answered, key->label))
        return xformat("the name %s is ambiguous: its files may be from %s or from a host of "
                       "another domain; give the hosts their full names",
                       key->label, typed);
    if (*key->domain || !namesakes)
        return NULL;
    char *phrase = sorted_phrase(namesakes);
    char *why = xformat("the name %s is ambiguous: it occurs in several domains, and there are "
                        "files from %s; give its full name in --expect-hosts",
                        typed, phrase);
    free(phrase);
    return why;
}

static void report_if_missing(const roll *self, const char *typed, run *into) {
    host_key key = host_key_of(typed);
    bool is_one = is_one_host(self, &key);
    bool has_answered = is_one ? json_object_get(self->answered_by_label, key.label) != NULL
                               : json_object_get(self->answered, key.whole) != NULL;
    bool is_second_spelling = is_one && !props_is(self->typed_by_label, key.label, typed);
    if (!has_answered && !is_second_spelling) {
        char *why = ambiguity_of(self, &key, typed);
        finding *added =
            why ? fleet_report(into, typed, NULL, VERDICT_INCOMPLETE, "missing", "%s", why)
                : fleet_report(into, typed, NULL, VERDICT_INCOMPLETE, "missing",
                               "no file holds a measurement from %s", typed);
        if (why)
            props_set_text(added->details, KEY_CAUSE, "ambiguous_name");
        free(why);
    }
    host_key_clear(&key);
}

void expected_hosts_report(const fleet *self, const json_t *expected, run *into) {
    if (!expected)
        return;
    roll hosts = roll_create(expected, self->hosts);
    respell(&hosts, into);
    for (void *each = json_object_iter(hosts.typed); each;
         each = json_object_iter_next(hosts.typed, each))
        report_if_missing(&hosts, json_string_value(json_object_iter_value(each)), into);
    roll_clear(&hosts);
}
