#include "fabric/job/blame.h"

#include "base/alloc.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

json_t *blame_identity(const json_t *source) {
    static const char *const keys[] = {KEY_RANK, KEY_HOST, KEY_DEVICE};
    json_t *who = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_t *value = json_object_get(source, keys[i]);
        props_set(who, keys[i], value ? json_deep_copy(value) : json_null());
    }
    return who;
}

json_t *blame_create(const json_t *who, verdict outcome, const char *kind, const char *format,
                     ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = xformat_list(format, arguments);
    va_end(arguments);
    json_t *entry = blame_identity(who);
    props_set_text(entry, KEY_VERDICT, verdict_name(outcome));
    props_set_text(entry, KEY_KIND, kind);
    props_set_text(entry, KEY_MESSAGE, message);
    free(message);
    return entry;
}

void blame_list(result *into, json_t *entry) {
    if (!json_object_get(into->details, KEY_BLAMED))
        props_set(into->details, KEY_BLAMED, json_array());
    list_add(json_object_get(into->details, KEY_BLAMED), entry);
}

void blame_add_finding(run *record, const json_t *entry) {
    const char *message = props_text(entry, KEY_MESSAGE);
    verdict outcome = (verdict)text_find(VERDICT_NAMES, props_text(entry, KEY_VERDICT));
    for (size_t i = 0; i < record->finding_count; i++)
        if (record->findings[i]->verdict == outcome &&
            strcmp(record->findings[i]->message, message) == 0)
            return;
    finding *added = run_add_finding(record, outcome, props_text(entry, KEY_KIND),
                                     props_text(entry, KEY_DEVICE), "%s", message);
    xreplace(&added->host, props_text(entry, KEY_HOST));
    props_set(added->details, KEY_RANK, json_deep_copy(json_object_get(entry, KEY_RANK)));
    if (props_is(entry, KEY_KIND, "slow")) {
        props_set_text(added->details, KEY_BRIEF,
                       "is slower than the other ranks of a sharded product");
        props_set_text(added->details, KEY_REMEDY,
                       "Measure that device alone, with gemmbench check -b");
    }
}

void blame_add_findings(run *record, const result *listing) {
    const json_t *blamed = json_object_get(listing->details, KEY_BLAMED);
    for (size_t i = 0; i < json_array_size(blamed); i++)
        blame_add_finding(record, json_array_get(blamed, i));
}

json_t *blame_of_alarm(rank_status *ranks) {
    const rank_status_alarm *alarm = ranks ? rank_status_raised(ranks) : NULL;
    if (!alarm || alarm->culprit == NOBODY)
        return NULL;
    json_t *who = rank_status_describe(ranks, alarm->culprit);
    json_t *blamed = blame_create(who, VERDICT_INCOMPLETE, "missing", "%s", alarm->reason);
    json_decref(who);
    return blamed;
}

void blame_list_alarm(rank_status *ranks, result *into) {
    json_t *blamed = blame_of_alarm(ranks);
    if (blamed)
        blame_list(into, blamed);
}
