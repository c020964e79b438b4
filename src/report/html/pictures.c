#include "report/html/pictures.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "base/text.h"
#include "judge/likeness.h"
#include "judge/thresholds.h"
#include "record/field.h"
#include "record/groups.h"
#include "record/hosts.h"
#include "record/sign_off.h"
#include "record/versus.h"
#include "report/layout/links.h"
#include "report/layout/section.h"
#include "report/layout/versus.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SHARES = 32, MAX_LINES = 64, MAX_HISTORIES = 16 };

/* Returns the name of the result's device, or else its id, or "". */
static const char *model_name(const run *record, const result *item) {
    const char *name = props_text(run_device(record, item->device), KEY_NAME);
    return name ? name : item->device ? item->device : "";
}

/* Returns the value under `key`, and first makes it with `create` if it is absent. */
static json_t *get_or_create(json_t *object, const char *key, json_t *(*create)(void)) {
    if (!json_object_get(object, key))
        props_set(object, key, create());
    return json_object_get(object, key);
}

/* Describes the case, without its device, the field `left_out` and the fields in `known`. */
static char *case_title(const result *item, const char *left_out, json_t *known) {
    json_t *params = json_copy(item->params), *value;
    const char *name;
    likeness_name_ends_by_role(params, item->device);
    json_t *fields = field_fold(item->benchmark, params);
    if (item->engine && !json_object_get(fields, KEY_ENGINE))
        props_set_text(fields, KEY_ENGINE, item->engine);
    json_object_del(fields, left_out);
    json_object_foreach (known, name, value)
        json_object_del(fields, name);
    char *title = field_phrases(fields);
    json_decref(fields);
    json_decref(params);
    return title;
}

/* Marks the members that are far under the median. The group is flagged KEY_UNJUDGED, because these
 * marks are not a verdict. */
static void mark_outliers(json_t *group) {
    json_t *members = json_object_get(group, KEY_MEMBERS), *member;
    double *rates = xcalloc(json_array_size(members) + 1, sizeof *rates);
    size_t count = 0, position;
    json_array_foreach (members, position, member)
        if (!isnan(group_member_rate(member)))
            rates[count++] = group_member_rate(member);
    double median = stats_median(rates, count);
    free(rates);
    props_set_real(group, KEY_MEDIAN, median);
    props_set_bool(group, KEY_UNJUDGED, true);
    if (count < 3)
        return;
    props_set_real(group, KEY_WARN_BELOW, LIKE_WARN_SHARE * median);
    props_set_real(group, KEY_FAIL_BELOW, LIKE_FAIL_SHARE * median);
    json_array_foreach (members, position, member) {
        double share = group_member_rate(member) / median;
        if (share < LIKE_WARN_SHARE)
            require_zero(json_array_set_new(member, MEMBER_MARK,
                                            value_text(share < LIKE_FAIL_SHARE ? "fail" : "warn")),
                         "json_array_set_new");
    }
}

/* Adds a row to its group. A sweep of sizes has one group, which holds only its largest size. */
static void join_group(json_t *groups, const section_row *row) {
    const result *item = row->result;
    const char *model = model_name(row->run, item);
    char *unsized = case_title(item, KEY_SIZE_BYTES, NULL),
         *key = xformat("%s: %s", model, unsized);
    json_t *group = json_object_get(groups, key);
    double size = props_real(item->params, KEY_SIZE_BYTES);
    if (!group || size > props_real(group, KEY_SIZE)) {
        char *words = case_title(item, "", NULL);
        char *title = xformat("%s: %s %s", model, item->benchmark, words);
        props_set(groups, key, group = group_create(title, item->unit, NAN, NAN, NAN));
        props_set_real(group, KEY_SIZE, size);
        free(title);
        free(words);
    }
    if (!(size < props_real(group, KEY_SIZE)))
        group_add_member(group, run_host(row->run), item->device, item->rate.median,
                         item->status == RESULT_OK      ? VERDICT_PASS
                         : item->status == RESULT_WRONG ? VERDICT_WRONG
                                                        : VERDICT_INCOMPLETE);
    free(key);
    free(unsized);
}

static void add_groups(json_t *list, const section *source) {
    json_t *groups = json_object(), *group;
    const char *key;
    for (const section_row *row = source->rows; row < source->rows + source->count; row++)
        if (row->result->unit && row->result->status != RESULT_SKIPPED)
            join_group(groups, row);
    json_object_foreach (groups, key, group) {
        mark_outliers(group);
        if (json_array_size(json_object_get(group, KEY_MEMBERS)) > 1)
            list_add(list, json_incref(group));
    }
    json_decref(groups);
}

/* Each entry is [title, rate, peak, unit]. For a product that the movement of data limits, those
 * are its traffic and the memory's bandwidth. pictures_of drops the list if it has too many to
 * draw. */
static void add_shares(json_t *list, const section *source) {
    for (const section_row *row = source->rows; row < source->rows + source->count; row++) {
        const result *item = row->result;
        bool in_bytes = props_text(item->details, KEY_LIMITED_BY);
        double rate = in_bytes ? result_metric(item, KEY_TRAFFIC) : item->rate.median;
        double peak = in_bytes ? props_real(item->details, KEY_PEAK_GBS) : item->peak;
        if (!(rate / peak > 0) || json_array_size(list) > MAX_SHARES)
            continue;
        char *words = section_row_title(source, row), *title = xstrdup(item->benchmark);
        text_append(&title, " ", words);
        list_add(list, json_pack("[oooo]", value_text(title), value_real(rate), value_real(peak),
                                 value_text(in_bytes ? UNIT_GBS " of memory" : item->unit)));
        free(title);
        free(words);
    }
}

static double size_along(const section_row *row, const char *axis) {
    const result *item = row->result;
    if (strcmp(axis, KEY_SHAPE) != 0)
        return props_real(row->fields, axis);
    return cbrt(props_real(item->params, KEY_M) * props_real(item->params, KEY_N) *
                props_real(item->params, KEY_K));
}

static void add_point(json_t *variants, const section *source, const section_row *row,
                      const char *axis) {
    const result *item = row->result;
    double size = size_along(row, axis);
    if (!(size > 0 && isfinite(size) && item->rate.median > 0))
        return;
    char *variant = case_title(item, axis, source->shared), *name = xstrdup(row->run_name);
    const char *path = props_text(row->fields, KEY_PATH);
    text_append(&name, " ", path ? path : item->device);
    json_t *lines = get_or_create(variants, variant, json_object);
    if (name && (json_object_size(lines) < MAX_LINES || json_object_get(lines, name)))
        list_add(get_or_create(lines, name, json_array),
                 json_pack("[ff]", size, item->rate.median));
    free(name);
    free(variant);
}

/* Adds a sweep for each axis that the rows do not share. Its "variants" is {title: {line's name:
 * [[size, rate]]}}, and may be empty. The script leaves out lines with only one size. */
static void add_sweeps(json_t *list, const section *source) {
    const result *first = source->rows[0].result;
    const char *const axes[] = {KEY_SIZE_BYTES, key_with_unit(first->benchmark, KEY_BLOCK_SIZE),
                                KEY_SHAPE};
    for (size_t i = 0; i < COUNT_OF(axes); i++) {
        if (json_object_get(source->shared, axes[i]))
            continue;
        json_t *variants = json_object();
        for (size_t j = 0; j < source->count; j++)
            add_point(variants, source, &source->rows[j], axes[i]);
        char *shared = field_phrases(source->shared), *title = xstrdup(first->benchmark);
        text_append(&title, " ", *shared ? shared : NULL);
        list_add(list, json_pack("{sosssoso}", KEY_TITLE, value_text(title), "axis", axes[i],
                                 KEY_UNIT, value_text(first->unit), "variants", variants));
        free(title);
        free(shared);
    }
}

static void add_history(json_t *list, const run *record) {
    json_t *lines = json_array();
    for (size_t i = 0; i < record->result_count; i++) {
        const result *item = record->results[i];
        if (!json_object_get(item->series, KEY_TIME))
            continue;
        char *words = case_title(item, "", NULL), *title = xformat("%s %s", item->benchmark, words);
        list_add(lines, json_pack("{sososO}", KEY_TITLE, value_text(title), KEY_NAME,
                                  value_text(item->device), KEY_SERIES, item->series));
        free(title);
        free(words);
    }
    if (json_array_size(lines))
        list_add(list, json_pack("{sosO}", KEY_HOST, value_text(run_host(record)), "lines", lines));
    json_decref(lines);
}

/* The worst runs come first, as only so many are drawn. */
static void add_histories(json_t *data, const layout *report) {
    json_t *list = get_or_create(data, "histories", json_array);
    for (int level = VERDICT_WRONG; level >= VERDICT_PASS; level--)
        for (size_t i = 0; i < report->count; i++)
            if ((int)report->runs[i]->verdict == level)
                add_history(list, report->runs[i]);
    props_set_int(data, "history_count", (int64_t)json_array_size(list));
    while (json_array_size(list) > MAX_HISTORIES)
        require_zero(json_array_remove(list, json_array_size(list) - 1), "json_array_remove");
}

static void extend(json_t *list, json_t *more) {
    if (json_is_array(more))
        require_zero(json_array_extend(list, more), "json_array_extend");
}

/* The heat map marks what the rates alone do not show. Each of its "faults" is [host, device,
 * verdict]. Each of its "nodes" is [host, state if it is rejected, number of missing GPUs]. */
static void add_marks(json_t *data, const layout *report) {
    json_t *faults = get_or_create(data, "faults", json_array);
    json_t *marked = get_or_create(data, KEY_NODES, json_array), *node;
    const run *record = sign_off_run(report->runs, report->count);
    if (!record)
        return;
    for (size_t i = 0; i < record->finding_count; i++) {
        const finding *found = record->findings[i];
        if (found->verdict > VERDICT_WARN && found->device && finding_blamed_host(record, found))
            list_add(faults, json_pack("[oos]", value_text(found->host), value_text(found->device),
                                       verdict_name(found->verdict)));
    }
    size_t position;
    json_array_foreach (json_object_get(record->details, KEY_NODES), position, node) {
        node_state state = node_state_of(node);
        double missing = props_real(node, KEY_EXPECTED_GPUS) - props_real(node, KEY_GPU_COUNT);
        if (state > NODE_UNCHECKED || missing > 0)
            list_add(marked,
                     json_pack("[oof]", value_text(props_text(node, KEY_HOST)),
                               value_text(state > NODE_UNCHECKED ? node_state_name(state) : NULL),
                               fmin(fmax(missing, 0), INT_MAX)));
    }
}

json_t *pictures_of(const layout *report) {
    json_t *data = json_object();
    json_t *groups = get_or_create(data, KEY_GROUPS, json_array),
           *shares = get_or_create(data, "shares", json_array);
    json_t *sweeps = get_or_create(data, "sweeps", json_array),
           *peers = get_or_create(data, "matrices", json_array);
    for (size_t i = 0; i < report->count; i++)
        extend(groups, json_object_get(report->runs[i]->details, KEY_GROUPS));
    for (size_t i = 0; i < report->section_count; i++) {
        json_t *matrices = section_matrices(&report->sections[i]);
        extend(peers, matrices);
        json_decref(matrices);
        if (!links_run(report))
            add_groups(groups, &report->sections[i]);
        add_shares(shares, &report->sections[i]);
        add_sweeps(sweeps, &report->sections[i]);
    }
    if (json_array_size(shares) > MAX_SHARES)
        require_zero(json_array_clear(shares), "json_array_clear");
    add_histories(data, report);
    add_marks(data, report);
    props_set(data, KEY_VERSUS, versus_picture(report));
    props_set(data, "trends", trends_of(report));
    props_set(data, KEY_LINKS,
              links_run(report) ? links_matrices(links_run(report)) : json_array());
    props_set(data, "rooflines", rooflines_of(report));
    return data;
}
