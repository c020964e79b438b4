#include "judge/fleet/criteria.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "judge/fleet/nodes.h"
#include "record/sign_off.h"

#include <stdlib.h>

static json_t *check_row(const run_terms *terms) {
    json_t *row = json_object();
    props_set_text(row, KEY_SUBCOMMAND, terms->subcommand);
    props_set_text(row, KEY_LEVEL, terms->level);
    props_set(row, KEY_EXPECTED_GPUS,
              terms->expected_gpus ? json_integer(terms->expected_gpus) : json_null());
    props_set_real(row, KEY_ASKED_SECONDS, terms->asked_seconds);
    props_set_bool(row, KEY_HAS_BASELINE, terms->has_baseline);
    return row;
}

/* Returns a row for each way in which the current runs were made, with its number of nodes. */
static json_t *check_rows(const fleet *self) {
    json_t *rows = json_array(), *known = json_object(), *last_host = json_object();
    const fleet_run **runs = nodes_current_runs(self);
    for (const fleet_run **each = runs; *each; each++) {
        json_t *row = check_row(&(*each)->terms);
        char *key = json_dumps(row, JSON_COMPACT);
        if (!json_object_get(known, key)) {
            props_set(known, key, json_incref(row));
            list_add(rows, json_incref(row));
        }
        json_t *counted = json_object_get(known, key);
        if (!props_is(last_host, key, (*each)->host))
            props_set_int(counted, KEY_NODES, props_int(counted, KEY_NODES, 0) + 1);
        props_set_text(last_host, key, (*each)->host);
        free(key);
        json_decref(row);
    }
    free((void *)runs);
    json_decref(last_host);
    json_decref(known);
    return rows;
}

/* The members of a group may have been held to different floors, and some to none. */
typedef struct floor_range {
    double least, most;
    int64_t members;
} floor_range;

static void range_add(floor_range *self, double rate) {
    if (!(rate > 0))
        return;
    self->least = fmin(self->least, rate);
    self->most = fmax(self->most, rate);
    self->members++;
}

static json_t *range_value(floor_range range, const char *unit) {
    if (!range.members)
        return json_null();
    return json_pack("{sosososI}", KEY_MIN, value_real(range.least), KEY_HIGHEST,
                     value_real(range.most), KEY_UNIT, value_text(unit), KEY_MEMBERS,
                     (json_int_t)range.members);
}

static json_t *floor_rows(const fleet *self, const spread *spreads) {
    json_t *rows = json_array();
    for (size_t first = 0, end; first < self->sample_count; first = end, spreads++) {
        end = fleet_group_end(self, first);
        const json_t *group = json_object_get(self->groups, self->samples[first].group);
        const char *unit = props_text(group, KEY_UNIT), *model_unit = unit;
        floor_range by_model = {NAN, NAN, 0}, by_limit = {NAN, NAN, 0};
        bool can_fail = false;
        for (const fleet_sample *each = self->samples + first; each < self->samples + end; each++) {
            range_add(&by_model, each->model_floor);
            range_add(&by_limit, each->limit);
            can_fail |= !each->facts.may_differ;
            if (!isnan(each->facts.all_reduce_gbs))
                model_unit = UNIT_GBS;
        }
        json_t *row = json_object();
        props_set_int(row, KEY_GROUP, (int64_t)json_array_size(rows) + 1);
        props_set_text(row, KEY_MODEL, props_text(group, KEY_MODEL));
        props_set_text(row, KEY_CASE, props_text(group, KEY_CASE));
        props_set_int(row, KEY_MEMBERS, (int64_t)(end - first));
        props_set_text(row, KEY_UNIT, unit);
        props_set_real(row, KEY_BY_GROUP, can_fail ? spreads->fail_below : NAN);
        props_set(row, KEY_BY_MODEL, range_value(by_model, model_unit));
        props_set(row, KEY_BY_LIMIT, range_value(by_limit, unit));
        list_add(rows, row);
    }
    return rows;
}

static void set_dates(const fleet *self, json_t *criteria) {
    double first = NAN, last = NAN;
    for (size_t i = 0; i < self->run_count; i++) {
        first = fmin(first, self->runs[i].started);
        last = fmax(last, self->runs[i].started);
    }
    props_set_text(criteria, KEY_FIRST_RUN, isnan(first) ? NULL : clock_utc_of(first).text);
    props_set_text(criteria, KEY_LAST_RUN, isnan(last) ? NULL : clock_utc_of(last).text);
}

json_t *fleet_criteria(const fleet *self, const fleet *baseline, const spread *spreads,
                       const compare_request *asked) {
    json_t *criteria = json_object();
    props_set_int(criteria, KEY_RUN_COUNT, (int64_t)self->run_count);
    set_dates(self, criteria);
    props_set_real(criteria, KEY_WARN_PERCENT, 100 * asked->allowed.warn);
    props_set_real(criteria, KEY_FAIL_PERCENT, 100 * asked->allowed.fail);
    props_set_bool(criteria, KEY_FAIL_IS_EXACT, asked->allowed.is_fail_given);
    props_set_real(criteria, KEY_MAX_AGE_SECONDS, asked->max_age);
    props_set_text(criteria, KEY_HOST_LIST, asked->expected_hosts);
    props_set_int(criteria, KEY_BASELINE_RUNS, baseline ? (int64_t)baseline->run_count : 0);
    props_set(criteria, KEY_CHECKS, check_rows(self));
    props_set(criteria, KEY_FLOORS, floor_rows(self, spreads));
    return criteria;
}

json_t *fleet_unlisted(const json_t *nodes, const json_t *expected) {
    json_t *listed = json_object(), *unlisted = json_array(), *each;
    size_t position;
    json_array_foreach (expected, position, each)
        props_set_bool(listed, json_string_value(each), true);
    json_array_foreach (nodes, position, each)
        if (!props_bool(listed, props_text(each, KEY_HOST)))
            list_add(unlisted, json_incref(json_object_get(each, KEY_HOST)));
    json_decref(listed);
    return unlisted;
}
