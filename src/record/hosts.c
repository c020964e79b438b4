#include "record/hosts.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/vendor.h"
#include "record/groups.h"

#include <stdlib.h>
#include <string.h>

bool result_spans_hosts(const result *self) {
    return props_int(self->params, KEY_HOSTS, 1) > 1;
}

bool run_spans_hosts(const run *self) {
    for (size_t i = 0; i < self->result_count; i++)
        if (result_spans_hosts(self->results[i]))
            return true;
    return json_array_size(json_object_get(self->details, KEY_JOB_HOSTS)) > 1;
}

static void set_add(json_t *set, const char *host) {
    if (host) {
        char *valid = text_valid(host);
        props_set_bool(set, valid, true);
        free(valid);
    }
}

static int by_name(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

json_t *hosts_in_order(json_t *set) {
    const char **names = xcalloc(json_object_size(set) + 1, sizeof *names);
    size_t count = 0;
    for (void *each = json_object_iter(set); each; each = json_object_iter_next(set, each))
        names[count++] = json_object_iter_key(each);
    qsort((void *)names, count, sizeof *names, by_name);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list_add(list, value_text(names[i]));
    free((void *)names);
    return list;
}

/* Takes ownership of `set`. */
static json_t *set_to_list(json_t *set) {
    json_t *list = hosts_in_order(set);
    json_decref(set);
    return list;
}

/* Release 0.1.0 listed a job's hosts only in the results of `shard`. */
json_t *run_job_hosts(const run *self) {
    json_t *set = json_object();
    const json_t *listed = json_object_get(self->details, KEY_JOB_HOSTS);
    set_add(set, run_host(self));
    for (size_t i = 0; i < json_array_size(listed); i++)
        set_add(set, json_string_value(json_array_get(listed, i)));
    for (size_t i = 0; i < self->result_count; i++) {
        const json_t *ranks = json_object_get(self->results[i]->details, KEY_RANK_DEVICES);
        for (size_t j = 0; j < json_array_size(ranks); j++)
            set_add(set, props_text(json_array_get(ranks, j), KEY_HOST));
    }
    return set_to_list(set);
}

static void add_hosts_of_rows(json_t *set, const json_t *rows) {
    for (size_t i = 0; i < json_array_size(rows); i++)
        set_add(set, props_text(json_array_get(rows, i), KEY_HOST));
}

/* A comparison of release 0.1.0 names its sound hosts only as the members of its groups. */
static void add_compared_hosts(json_t *set, const run *self) {
    const json_t *rows = json_object_get(self->details, KEY_NODES);
    const json_t *groups = rows ? NULL : json_object_get(self->details, KEY_GROUPS);
    add_hosts_of_rows(set, rows);
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *members = json_object_get(json_array_get(groups, i), KEY_MEMBERS);
        for (size_t j = 0; j < json_array_size(members); j++)
            set_add(set,
                    json_string_value(json_array_get(json_array_get(members, j), MEMBER_HOST)));
    }
}

json_t *run_covered_hosts(const run *self) {
    if (self->result_count || json_array_size(self->devices) || run_spans_hosts(self))
        return run_job_hosts(self);
    json_t *set = json_object();
    add_compared_hosts(set, self);
    add_hosts_of_rows(set, json_object_get(self->tables, KEY_TREND_DEVICES));
    for (size_t i = 0; i < self->finding_count; i++)
        set_add(set, self->findings[i]->host);
    return set_to_list(set);
}

/* A finding has rank 0's host unless it was given another, so there it needs a rank or a GPU to be
 * about that host. */
const char *finding_blamed_host(const run *record, const finding *found) {
    if (!found->host || props_text(found->details, KEY_PEER))
        return NULL;
    bool is_only_rank_0s = props_is(record->host, KEY_NAME, found->host) &&
                           props_int(found->details, KEY_RANK, -1) < 0 &&
                           !vendor_is_gpu_id(found->device);
    return is_only_rank_0s && run_spans_hosts(record) ? NULL : found->host;
}

static void add_failing(json_t *set, const run *record) {
    bool explained = false, named = false;
    for (size_t i = 0; i < record->finding_count; i++) {
        const finding *item = record->findings[i];
        if (item->verdict <= VERDICT_WARN)
            continue;
        explained = true;
        named |= item->host != NULL;
        set_add(set, finding_blamed_host(record, item));
    }
    /* The run's own host is not to blame if it only compared files, or if a finding names the host
     * at fault. */
    bool blames_own_host =
        !named && (record->result_count || json_array_size(record->devices) || !explained);
    if (record->verdict > VERDICT_WARN && blames_own_host && !run_is_dry(record) &&
        !run_spans_hosts(record))
        set_add(set, run_host(record));
}

json_t *runs_failing_hosts(const run *const *runs, size_t count) {
    json_t *set = json_object();
    for (size_t i = 0; i < count; i++)
        add_failing(set, runs[i]);
    return set_to_list(set);
}

char *hosts_phrase(const json_t *names, size_t most) {
    size_t count = json_array_size(names);
    char *text = NULL;
    for (size_t i = 0; i < count && i < most; i++)
        text_append(&text, i + 1 == count ? " and " : ", ",
                    json_string_value(json_array_get(names, i)));
    char *rest = count > most ? xformat("%zu more", count - most) : NULL;
    text_append(&text, " and ", rest);
    free(rest);
    return text ? text : xstrdup("no host");
}
