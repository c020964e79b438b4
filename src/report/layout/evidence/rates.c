/* Draws each rate of a device beside its siblings' median and the rate that was expected. */
#include "report/layout/evidence/parts.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/likeness.h"
#include "judge/node/speed.h"
#include "judge/thresholds.h"
#include "record/field.h"
#include "record/groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A standard check of 8 GPUs fits in this many rows. Of a longer sweep, the worst are shown. */
enum { MOST_ROWS = 32 };
enum { CASE, MEASURED, SIBLINGS, OF_SIBLINGS, EXPECTED, OF_EXPECTED, BASIS };

static verdict verdict_named(const char *name) {
    int position = name ? text_find(VERDICT_NAMES, name) : -1;
    return position < 0 ? VERDICT_PASS : (verdict)position;
}

static tone tone_of(verdict outcome) {
    return outcome == VERDICT_PASS ? TONE_PLAIN : outcome == VERDICT_WARN ? TONE_WARN : TONE_BAD;
}

static verdict verdict_by(const json_t *reference) {
    return verdict_named(props_text(reference, KEY_VERDICT));
}

/* Returns the reference, other than the siblings, by which the result fared worst. Of two that
 * give the same verdict it takes the higher, so a low limit is not shown as what was expected. */
static const json_t *expectation_of(const result *measured) {
    json_t *judged = json_object_get(measured->details, KEY_JUDGED), *each, *worst = NULL;
    const char *name;
    json_object_foreach (judged, name, each)
        if (strcmp(name, SPEED_BY_SIBLINGS) != 0 &&
            (!worst || verdict_by(each) > verdict_by(worst) ||
             (verdict_by(each) == verdict_by(worst) &&
              props_real(each, KEY_RATE) > props_real(worst, KEY_RATE))))
            worst = each;
    return worst;
}

static double share_of_siblings(const result *measured) {
    return result_speed(measured) / props_real(measured->details, KEY_SIBLINGS_MEDIAN);
}

static bool is_unjudged_shortfall(const result *measured) {
    return result_is_speed_test(measured) && !json_object_get(measured->details, KEY_JUDGED) &&
           share_of_siblings(measured) < LIKE_FAIL_SHARE;
}

bool evidence_has_unjudged_shortfall(const run *record) {
    for (size_t i = 0; i < record->result_count; i++)
        if (is_unjudged_shortfall(record->results[i]))
            return true;
    return false;
}

/* Fills the column of a reference and the one after it, in the unit of the measured rate. */
static void set_reference(grid *cells, size_t column, double rate, double reference,
                          const char *unit, verdict outcome) {
    if (!(reference > 0) || !unit)
        return;
    rate_scale scale = rate_scale_for(isnan(rate) ? reference : rate, unit);
    grid_take(cells, column, TONE_PLAIN,
              xformat("%s%s%s", format_number(reference / scale.divisor).text,
                      isnan(rate) ? " " : "", isnan(rate) ? scale.unit : ""));
    if (!isnan(rate))
        grid_take(cells, column + 1, tone_of(outcome), xformat("%.0f%%", 100 * rate / reference));
}

/* The title has the case's size, and each parameter that tells it from others of the same title. */
static char *title_of(const run *record, const result *measured) {
    char *title = likeness_title(measured);
    json_t *own = field_fold(measured->benchmark, measured->params), *shown = json_object(), *value;
    const char *key;
    json_object_foreach (own, key, value)
        if (strcmp(key, KEY_SHAPE) == 0 || strcmp(key, KEY_SIZE_BYTES) == 0)
            props_set(shown, key, json_incref(value));
    for (size_t i = 0; i < record->result_count; i++) {
        const result *other = record->results[i];
        char *other_title = likeness_title(other);
        json_t *theirs =
            strcmp(title, other_title) == 0 ? field_fold(other->benchmark, other->params) : NULL;
        json_object_foreach (own, key, value)
            if (theirs && !json_equal(value, json_object_get(theirs, key)))
                props_set(shown, key, json_incref(value));
        json_decref(theirs);
        free(other_title);
    }
    char *phrases = field_phrases(shown);
    text_append(&title, ", ", *phrases ? phrases : NULL);
    free(phrases);
    json_decref(shown);
    json_decref(own);
    return title;
}

static char *measured_text(const result *measured) {
    static const char *const words[] = {"no rate", "skipped", "unfinished", "wrong"};
    double covered = props_real(measured->details, KEY_COVERED);
    if (measured->status == RESULT_OK && !isnan(covered))
        return xformat("%.0f%% tested", covered);
    return xstrdup(result_has_rate(measured)
                       ? format_rate(result_speed(measured), measured->unit).text
                       : words[measured->status]);
}

static void add_result_row(grid *cells, const run *record, const result *measured) {
    const json_t *judged = json_object_get(measured->details, KEY_JUDGED);
    const json_t *expected = expectation_of(measured);
    double rate = result_has_rate(measured) ? result_speed(measured) : NAN;
    grid_add_row(cells);
    grid_take(cells, CASE, TONE_PLAIN, title_of(record, measured));
    grid_take(cells, MEASURED, measured->status >= RESULT_ERROR ? TONE_BAD : TONE_PLAIN,
              measured_text(measured));
    if (strcmp(measured->benchmark, BENCHMARK_MEMTEST) == 0)
        return;
    set_reference(
        cells, SIBLINGS, rate, props_real(measured->details, KEY_SIBLINGS_MEDIAN), measured->unit,
        is_unjudged_shortfall(measured) ? VERDICT_WARN
                                        : verdict_by(json_object_get(judged, SPEED_BY_SIBLINGS)));
    /* A sharded product is judged by its all-reduce, whose unit is not that of its rate. */
    if (expected && measured->unit && props_is(expected, KEY_UNIT, measured->unit)) {
        set_reference(cells, EXPECTED, rate, props_real(expected, KEY_RATE), measured->unit,
                      verdict_by(expected));
        grid_set(cells, BASIS, TONE_FAINT, props_text(expected, KEY_BASIS));
    } else if (props_real(measured->details, KEY_MODEL_RATE) > 0) {
        set_reference(cells, EXPECTED, rate, props_real(measured->details, KEY_MODEL_RATE),
                      measured->unit, VERDICT_PASS);
        grid_set(cells, BASIS, TONE_FAINT, "its model; not judged");
    } else if (!isnan(rate)) {
        grid_set(cells, BASIS, TONE_FAINT, "no expectation");
    }
}

/* Of a device's several rates in one group, the slowest is shown. */
static void add_group_row(grid *cells, const json_t *group) {
    const json_t *members = json_object_get(group, KEY_MEMBERS);
    const json_t *member = json_array_get(members, 0);
    for (size_t i = 1; i < json_array_size(members); i++)
        if (group_member_rate(json_array_get(members, i)) < group_member_rate(member))
            member = json_array_get(members, i);
    const char *unit = props_text(group, KEY_UNIT);
    double rate = group_member_rate(member);
    if (!unit || isnan(rate))
        return;
    grid_add_row(cells);
    grid_set(cells, CASE, TONE_PLAIN, props_text(group, KEY_TITLE));
    grid_set(cells, MEASURED, TONE_PLAIN, format_rate(rate, unit).text);
    set_reference(cells, SIBLINGS, rate, props_real(group, KEY_MEDIAN), unit,
                  verdict_named(json_string_value(json_array_get(member, MEMBER_MARK))));
}

/* A lower figure is worse: a failed case has the lowest, and a skipped one the highest. */
static double standing_of(const result *measured) {
    if (measured->status != RESULT_OK)
        return measured->status == RESULT_SKIPPED ? INFINITY : -(double)measured->status;
    double expected = props_real(expectation_of(measured), KEY_RATE);
    return fmin(1, fmin(share_of_siblings(measured), result_speed(measured) / expected));
}

typedef struct ranked {
    double standing;
    size_t position;
} ranked;

static int by_position(const void *left, const void *right) {
    const ranked *one = left, *other = right;
    return (one->position > other->position) - (one->position < other->position);
}

static int by_standing(const void *left, const void *right) {
    const ranked *one = left, *other = right;
    int order = (one->standing > other->standing) - (one->standing < other->standing);
    return order ? order : by_position(left, right);
}

static void add_result_rows(grid *cells, const run *record) {
    size_t count = record->result_count, shown = count < MOST_ROWS ? count : MOST_ROWS;
    ranked *order = xcalloc(count + 1, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (ranked){standing_of(record->results[i]), i};
    qsort(order, count, sizeof *order, by_standing);
    qsort(order, shown, sizeof *order, by_position);
    for (size_t i = 0; i < shown; i++)
        add_result_row(cells, record, record->results[order[i].position]);
    free(order);
}

void evidence_draw_rates(page *target, const run *record, const char *detail) {
    const json_t *groups = json_object_get(record->details, KEY_GROUPS);
    grid cells = {0};
    grid_add_column(&cells, "test", COLUMN_KEY);
    grid_add_column(&cells, "measured", COLUMN_RIGHT);
    grid_add_column(&cells, record->result_count ? "siblings' median" : "fleet's median",
                    COLUMN_RIGHT);
    grid_add_column(&cells, "share", COLUMN_RIGHT);
    grid_add_column(&cells, "expected", COLUMN_RIGHT);
    grid_add_column(&cells, "share", COLUMN_RIGHT);
    grid_add_column(&cells, "expected from", 0);
    add_result_rows(&cells, record);
    for (size_t i = 0; !record->result_count && i < json_array_size(groups); i++)
        add_group_row(&cells, json_array_get(groups, i));
    if (!cells.row_count) {
        grid_clear(&cells);
        return;
    }
    bool has_siblings = cells.columns[SIBLINGS].used;
    bool has_rates = has_siblings || cells.columns[BASIS].used;
    if (!page_fits(target, &cells))
        cells.columns[BASIS].used = false;
    page_heading(target, 2, "Rates", detail);
    page_table(target, &cells);
    if (record->result_count && has_rates)
        page_note(target, TONE_FAINT, NULL,
                  has_siblings ? "Its siblings are the devices of the same model in the same run."
                               : "The run has no rate of a sibling to set beside these.");
    char *rest = record->result_count > MOST_ROWS
                     ? xformat("These are the worst %d of %zu tests. --output csv lists them all.",
                               MOST_ROWS, record->result_count)
                     : NULL;
    page_note(target, TONE_FAINT, NULL, rest);
    free(rest);
}
