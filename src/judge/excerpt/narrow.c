#include "judge/excerpt/narrow.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "judge/likeness.h"
#include "judge/node/references/references.h"
#include "judge/node/speed.h"
#include "record/excerpt.h"
#include "record/groups.h"
#include "record/verdict.h"

#include <stdlib.h>
#include <string.h>

typedef struct narrowing {
    const run *whole;
    const json_t *sighting;
    const char *host, *id;
    run *part;
} narrowing;

/* What names no host is about the run's own. */
static bool is_host(const narrowing *self, const char *host) {
    host = host ? host : run_host(self->whole);
    return host && self->host ? strcmp(host, self->host) == 0 : host == self->host;
}

static bool is_device(const narrowing *self, const char *host, const char *id) {
    return id && strcmp(id, self->id) == 0 && is_host(self, host);
}

static bool is_row_of_device(const narrowing *self, const json_t *row) {
    return is_device(self, props_text(row, KEY_HOST), props_text(row, KEY_DEVICE));
}

bool narrow_is_joint(const result *measured) {
    return props_int(measured->params, KEY_RANKS, 1) > 1 ||
           props_int(measured->params, KEY_SHARDS, 1) > 1 ||
           strcmp(measured->benchmark, BENCHMARK_SCAN) == 0;
}

static bool is_own_result(const narrowing *self, const result *measured) {
    const json_t *culprit = json_object_get(measured->details, KEY_CULPRIT);
    return culprit ? is_row_of_device(self, culprit)
                   : !narrow_is_joint(measured) && is_device(self, NULL, measured->device);
}

/* Takes ownership of `text`. */
static void add_note(const narrowing *self, char *text) {
    list_add_once(json_object_get(excerpt_facts(self->part), KEY_NOTES), text);
    free(text);
}

/* Returns the rates of the other devices, as a list for each likeness_key. */
static json_t *rates_of_siblings(const narrowing *self) {
    json_t *rates = json_object();
    for (size_t i = 0; i < self->whole->result_count; i++) {
        const result *other = self->whole->results[i];
        if (!result_has_rate(other) || result_is_on(other, self->id))
            continue;
        char *key = likeness_key(self->whole, other);
        if (!json_object_get(rates, key))
            props_set(rates, key, json_array());
        list_add(json_object_get(rates, key), value_real(result_speed(other)));
        free(key);
    }
    return rates;
}

/* Of two middle rates it takes the faster, as the judge of a node does. */
static double median_of(const json_t *rates) {
    size_t count = json_array_size(rates);
    double *sorted = xcalloc(count + 1, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_number_value(json_array_get(rates, i));
    stats_sort(sorted, count);
    double median = count ? sorted[count / 2] : NAN;
    free(sorted);
    return median;
}

/* A run that judged the rate has its references already, and the page must agree with its findings.
 * A reference among siblings that cannot fail may be the fastest of them, and not their median. */
static void add_references(const narrowing *self, const json_t *siblings, result *measured) {
    if (json_object_get(measured->details, KEY_SIBLINGS_MEDIAN))
        return;
    const json_t *judged = json_object_get(measured->details, KEY_JUDGED);
    const json_t *quoted = json_object_get(judged, SPEED_BY_SIBLINGS);
    char *key = likeness_key(self->whole, measured);
    props_set_real(measured->details, KEY_SIBLINGS_MEDIAN,
                   props_real(quoted, KEY_FAIL_BELOW) > 0
                       ? props_real(quoted, KEY_RATE)
                       : median_of(json_object_get(siblings, key)));
    free(key);
    if (!judged && result_is_speed_test(measured))
        props_set_real(measured->details, KEY_MODEL_RATE,
                       expectation_by_model(self->whole, measured).rate);
}

static bool took_part(const narrowing *self, const result *measured) {
    return narrow_is_joint(measured) ||
           (props_is(measured->params, KEY_DST, self->id) && is_host(self, NULL));
}

static void copy_results(const narrowing *self) {
    json_t *siblings = rates_of_siblings(self);
    for (size_t i = 0; i < self->whole->result_count; i++) {
        const result *each = self->whole->results[i];
        bool has_culprit = props_text(json_object_get(each->details, KEY_CULPRIT), KEY_DEVICE);
        if (is_own_result(self, each)) {
            result *copy = result_copy(each);
            add_references(self, siblings, copy);
            run_add_result(self->part, copy);
        } else if (each->status >= RESULT_ERROR && !has_culprit && took_part(self, each)) {
            add_note(self, xformat("It took part in a %s that %s, and was not blamed: %s",
                                   each->benchmark,
                                   each->status == RESULT_WRONG ? "was wrong" : "did not finish",
                                   each->reason ? each->reason : "no reason was saved"));
        }
    }
    json_decref(siblings);
}

static void copy_finding(const narrowing *self, const finding *found) {
    finding *copy = run_add_finding(self->part, found->verdict, found->kind, found->device, "%s",
                                    found->message);
    xreplace(&copy->host, found->host);
    require_zero(json_object_update(copy->details, found->details), "json_object_update");
}

/* A comparison may have findings about another card that was in the same place. */
static bool is_about_other_card(const narrowing *self, const finding *found) {
    const char *identity = props_text(found->details, KEY_IDENTITY);
    return identity && !strstr(identity, self->id) && !props_is(self->sighting, KEY_UUID, identity);
}

/* A finding that names no device is kept if it limits what the run proves, as a signal or a missing
 * reference does. A fault of the host or of its links is not this device's, but it is mentioned. */
static void copy_findings(const narrowing *self) {
    for (size_t i = 0; i < self->whole->finding_count; i++) {
        const finding *found = self->whole->findings[i];
        bool is_link = props_text(found->details, KEY_PEER);
        bool is_here = is_host(self, found->host) ||
                       (self->host && props_is(found->details, KEY_PEER, self->host));
        if (found->device) {
            if (is_device(self, found->host, found->device) && !is_about_other_card(self, found))
                copy_finding(self, found);
        } else if (is_here && !is_link && found->verdict <= VERDICT_INCOMPLETE) {
            copy_finding(self, found);
        } else if (is_here && strcmp(found->kind, "missing") != 0) {
            add_note(self,
                     xformat("The run has a finding that names no device: %s", found->message));
        }
    }
}

static void copy_tables(const narrowing *self) {
    const char *name;
    json_t *rows, *row;
    size_t position;
    json_object_foreach (self->whole->tables, name, rows)
        json_array_foreach (rows, position, row) {
            if (!is_row_of_device(self, row))
                continue;
            if (!json_object_get(self->part->tables, name))
                props_set(self->part->tables, name, json_array());
            list_add(json_object_get(self->part->tables, name), json_incref(row));
        }
}

/* A device has several members in a group of copies between GPUs. */
static json_t *own_members(const narrowing *self, const json_t *group) {
    json_t *own = json_array(), *member;
    size_t position;
    json_array_foreach (json_object_get(group, KEY_MEMBERS), position, member)
        if (is_device(self, json_string_value(json_array_get(member, MEMBER_HOST)),
                      json_string_value(json_array_get(member, MEMBER_DEVICE))))
            list_add(own, json_incref(member));
    return own;
}

static void copy_groups(const narrowing *self) {
    json_t *kept = json_array(), *group;
    size_t position;
    json_array_foreach (json_object_get(self->whole->details, KEY_GROUPS), position, group) {
        json_t *members = own_members(self, group);
        if (json_array_size(members)) {
            json_t *copy = json_copy(group);
            props_set(copy, KEY_MEMBERS, json_incref(members));
            list_add(kept, copy);
        }
        json_decref(members);
    }
    if (json_array_size(kept))
        props_set(self->part->details, KEY_GROUPS, json_incref(kept));
    json_decref(kept);
}

static void copy_details(const narrowing *self) {
    static const char *const kept[] = {KEY_SUBCOMMAND, KEY_SEED, KEY_LEVEL, KEY_ASKED_SECONDS};
    json_t *from = self->whole->details, *to = self->part->details;
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (json_object_get(from, kept[i]))
            props_set(to, kept[i], json_incref(json_object_get(from, kept[i])));
    props_set_bool(to, KEY_WHOLE_HOST, false);
    if (!is_host(self, NULL))
        return;
    json_t *health = json_object_get(json_object_get(from, KEY_HEALTH), self->id);
    if (health)
        props_set(to, KEY_HEALTH, json_pack("{sO}", self->id, health));
    if (run_device(self->whole, self->id))
        list_add(self->part->devices, json_incref(run_device(self->whole, self->id)));
}

/* The simulator begins the name of each of its GPUs in this way, and a group's title begins with
 * that name. */
static bool has_simulated_name(const json_t *objects, const char *key) {
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const char *name = props_text(json_array_get(objects, i), key);
        if (name && strncmp(name, "Simulated ", strlen("Simulated ")) == 0)
            return true;
    }
    return false;
}

static json_t *describe(const narrowing *self) {
    const json_t *earlier = excerpt_facts(self->whole);
    json_t *facts = json_is_object(earlier) ? json_deep_copy(earlier) : json_object();
    require_zero(json_object_update(facts, (json_t *)self->sighting), "json_object_update");
    (void)json_object_del(facts, KEY_ID);
    props_set_text(facts, KEY_DEVICE, self->id);
    if (!json_is_array(json_object_get(facts, KEY_NOTES)))
        props_set(facts, KEY_NOTES, json_array());
    json_t *own = json_pack("[O]", facts);
    bool is_simulated =
        has_simulated_name(own, KEY_NAME) || has_simulated_name(self->whole->devices, KEY_NAME) ||
        has_simulated_name(json_object_get(self->whole->details, KEY_GROUPS), KEY_TITLE);
    json_decref(own);
    props_set_bool(facts, KEY_SIMULATED, is_simulated && strcmp(self->id, "cpu") != 0);
    return facts;
}

static void set_verdict(const narrowing *self) {
    const run *whole = self->whole;
    run *part = self->part;
    part->verdict = verdict_of(part, part->result_count > 0);
    verdict least = VERDICT_PASS;
    if (excerpt_facts(whole)) {
        least = whole->verdict;
    } else if (!whole->finished && whole->verdict >= VERDICT_INCOMPLETE) {
        add_note(self, xstrdup("The run was saved before it ended."));
        least = VERDICT_INCOMPLETE;
    } else if (whole->verdict > verdict_of(whole, false)) {
        add_note(self, xformat("The run's verdict is %s, for a reason that its file does not give.",
                               verdict_name(whole->verdict)));
        least = whole->verdict == VERDICT_WARN ? VERDICT_WARN : VERDICT_INCOMPLETE;
    } else if (json_array_size(json_object_get(excerpt_facts(part), KEY_NOTES))) {
        /* If the device only took part in work that failed, nothing shows that it is sound. */
        bool is_untested = whole->result_count && !part->result_count;
        least = is_untested && whole->verdict > VERDICT_WARN ? VERDICT_INCOMPLETE : VERDICT_WARN;
    }
    part->verdict = least > part->verdict ? least : part->verdict;
}

run *narrow_run(const run *whole, const json_t *sighting) {
    narrowing self = {whole, sighting, props_text(sighting, KEY_HOST), props_text(sighting, KEY_ID),
                      run_create()};
    run *part = self.part;
    part->version = xstrdup(whole->version);
    part->started = xstrdup(whole->started);
    part->finished = xstrdup(whole->finished);
    require_zero(json_array_extend(part->command, whole->command), "json_array_extend");
    /* A comparison, or a job of several hosts, may have been saved by another host. */
    if (is_host(&self, NULL))
        require_zero(json_object_update(part->host, whole->host), "json_object_update");
    else
        props_set_text(part->host, KEY_NAME, self.host);
    props_set(part->details, KEY_EXCERPT, describe(&self));
    copy_details(&self);
    copy_groups(&self);
    copy_tables(&self);
    copy_results(&self);
    copy_findings(&self);
    set_verdict(&self);
    return part;
}
