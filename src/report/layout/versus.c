#include "report/layout/versus.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "record/versus.h"
#include "report/layout/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const run *versus_run(const layout *report) {
    return report->count == 1 &&
                   props_is(report->runs[0]->details, KEY_SUBCOMMAND, SUBCOMMAND_VERSUS)
               ? report->runs[0]
               : NULL;
}

static void add_columns(grid *cells, unsigned flags, const char *titles) {
    char *title;
    for (int i = 0; (title = text_entry(titles, i)); i++) {
        grid_add_column(cells, title, flags);
        free(title);
    }
}

static void draw(page *target, const char *title, const char *detail, grid *cells) {
    if (cells->row_count)
        page_heading(target, 2, title, detail);
    page_table(target, cells);
}

void versus_draw_sides(const run *record, page *target) {
    json_t *rows = json_object_get(record->tables, KEY_SIDES), *row;
    grid cells = {0};
    add_columns(&cells, COLUMN_KEY, "fact");
    add_columns(&cells, 0, "A,B");
    char *differing = NULL;
    size_t i;
    json_array_foreach (rows, i, row) {
        bool differs = props_bool(row, KEY_DIFFERS);
        grid_add_row(&cells);
        grid_set(&cells, 0, differs ? TONE_STRONG : TONE_PLAIN, props_text(row, KEY_FACT));
        grid_set(&cells, 1, TONE_PLAIN, props_text(row, KEY_A));
        grid_set(&cells, 2, TONE_PLAIN, props_text(row, KEY_B));
        text_append(&differing, ", ", differs ? props_text(row, KEY_FACT) : NULL);
    }
    char *detail = differing ? xformat("differ in %s", differing)
                             : xstrdup("have the same hosts, models and software");
    draw(target, "A and B", detail, &cells);
    free(detail);
    free(differing);
}

static char *ratio_text(double ratio, const char *sign) {
    if (isnan(ratio))
        return NULL;
    if (ratio >= 0.9 && ratio < 1.1)
        return xformat("%.3f%s", ratio, sign);
    return xformat("%s%s", format_number(ratio).text, sign);
}

static char *range_text(double low, double high) {
    char *text = ratio_text(low, ""), *end = ratio_text(high, "");
    text_append(&text, "-", end);
    free(end);
    return text;
}

/* Returns what tells a row from others of its case, such as "A: 8 threads; B: 16 threads". */
static char *setups_text(const json_t *row) {
    const char *a = props_text(row, KEY_A_SETUP), *b = props_text(row, KEY_B_SETUP);
    if (a && b && !props_is(row, KEY_B_SETUP, a))
        return xformat("A: %s; B: %s", a, b);
    if (!a != !b)
        return xformat("%s: %s", a ? "A" : "B", a ? a : b);
    return xstrdup(a);
}

static const char *case_of(const json_t *row) {
    return props_text(row, KEY_CASE) ? props_text(row, KEY_CASE) : "";
}

/* Returns the phrases that end every one of several cases, such as ", layout nt", or "". */
static const char *shared_ending(const json_t *rows) {
    const char *ending = json_array_size(rows) > 1 ? case_of(json_array_get(rows, 0)) : "";
    ending = strstr(ending, ", ");
    for (size_t i = 1; i < json_array_size(rows); i++)
        while (ending && !text_ends_with(case_of(json_array_get(rows, i)), ending))
            ending = strstr(ending + 1, ", ");
    return ending ? ending : "";
}

/* Returns the case without its `ending`, and with its name and `setups`, which may be NULL. */
static char *label_of(const json_t *row, const char *ending, const char *setups) {
    char *label = xstrdup(props_text(row, KEY_NAME));
    char *own = xformat("%.*s", (int)(strlen(case_of(row)) - strlen(ending)), case_of(row));
    text_append(&label, ": ", *own ? own : NULL);
    free(own);
    char *whole = setups ? xformat("%s (%s)", label ? label : "", setups) : xstrdup(label);
    free(label);
    return whole;
}

/* Sets the rates under `keys`, and then their unit, from `column` on. */
static void set_rates(grid *cells, size_t column, const json_t *row, const char *const *keys,
                      rate_scale scale) {
    for (; *keys; keys++)
        grid_take(cells, column++, TONE_PLAIN, rows_cell_text(row, *keys, scale));
    grid_take(cells, column, TONE_FAINT, rows_cell_text(row, KEY_UNIT, scale));
}

static void draw_outliers(const json_t *rows, page *target) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        long long a = props_int(row, KEY_A_OUTLIERS, 0), b = props_int(row, KEY_B_OUTLIERS, 0);
        if (a <= 0 && b <= 0)
            continue;
        char *setups = setups_text(row), *label = label_of(row, "", setups);
        char *note = xformat("%s leaves out results that lie far from the rest: %lld of A's and "
                             "%lld of B's.",
                             label ? label : "A case", a, b);
        page_note(target, TONE_WARN, NULL, note);
        free(note);
        free(label);
        free(setups);
    }
}

static bool has_several_devices(const json_t *rows) {
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (props_int(json_array_get(rows, i), KEY_A_DEVICES, 0) > 1 ||
            props_int(json_array_get(rows, i), KEY_B_DEVICES, 0) > 1)
            return true;
    return false;
}

static void draw_matched(const json_t *rows, page *target) {
    enum { CASE, RATES, RATIO = RATES + 3, INTERVAL, PER_WATT, DEVICES, LEVEL };
    grid cells = {0};
    add_columns(&cells, COLUMN_KEY, "case");
    add_columns(&cells, COLUMN_RIGHT, "A,B");
    add_columns(&cells, 0, "unit");
    add_columns(&cells, COLUMN_RIGHT, "B/A,95% interval,per watt,devices");
    add_columns(&cells, 0, "note");
    rate_scale scale = rows_gflops_scale(rows);
    const char *ending = shared_ending(rows);
    bool has_lone_results = false, counts_devices = has_several_devices(rows);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        bool level = props_bool(row, KEY_IS_LEVEL);
        char *setups = setups_text(row);
        grid_add_row(&cells);
        grid_take(&cells, CASE, TONE_PLAIN, label_of(row, ending, setups));
        set_rates(&cells, RATES, row, (const char *const[]){KEY_A, KEY_B, NULL}, scale);
        grid_take(&cells, RATIO, level ? TONE_PLAIN : TONE_STRONG,
                  ratio_text(props_real(row, KEY_RATIO), "×"));
        grid_take(&cells, INTERVAL, TONE_PLAIN,
                  range_text(props_real(row, KEY_RATIO_LOW), props_real(row, KEY_RATIO_HIGH)));
        grid_take(&cells, PER_WATT, TONE_PLAIN,
                  ratio_text(props_real(row, KEY_RATIO_PER_WATT), "×"));
        if (counts_devices)
            grid_take(&cells, DEVICES, TONE_PLAIN,
                      xformat("%lld, %lld", (long long)props_int(row, KEY_A_DEVICES, 0),
                              (long long)props_int(row, KEY_B_DEVICES, 0)));
        grid_set(&cells, LEVEL, TONE_PLAIN, level ? "level" : NULL);
        has_lone_results |=
            props_int(row, KEY_A_RESULTS, 0) == 1 && props_int(row, KEY_B_RESULTS, 0) == 1;
        free(setups);
    }
    char *detail = xstrdup(*ending ? ending + strlen(", ") : NULL);
    text_append(&detail, "; ", "a ratio above 1 means that B is faster");
    draw(target, "versus", detail, &cells);
    free(detail);
    if (has_lone_results)
        page_note(target, TONE_FAINT, NULL,
                  "With one result on each side, an interval covers only the noise within those "
                  "two runs. Give folders of repeated runs to cover the spread between runs too.");
    draw_outliers(rows, target);
}

static void draw_means(const json_t *rows, page *target) {
    grid cells = {0};
    add_columns(&cells, COLUMN_KEY, "kind,setup");
    add_columns(&cells, COLUMN_RIGHT, "cases,B/A,range,per watt");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        grid_add_row(&cells);
        grid_set(&cells, 0, TONE_PLAIN, props_text(row, KEY_KIND));
        grid_take(&cells, 1, TONE_PLAIN, setups_text(row));
        grid_take(&cells, 2, TONE_PLAIN,
                  xformat("%lld", (long long)props_int(row, KEY_CASE_COUNT, 0)));
        grid_take(&cells, 3, TONE_STRONG, ratio_text(props_real(row, KEY_RATIO), "×"));
        if (props_int(row, KEY_CASE_COUNT, 0) > 1)
            grid_take(
                &cells, 4, TONE_PLAIN,
                range_text(props_real(row, KEY_LOWEST_RATIO), props_real(row, KEY_HIGHEST_RATIO)));
        grid_take(&cells, 5, TONE_PLAIN, ratio_text(props_real(row, KEY_RATIO_PER_WATT), "×"));
    }
    draw(target, "geometric means", NULL, &cells);
}

static void draw_unmatched(const json_t *rows, page *target) {
    grid cells = {0};
    add_columns(&cells, COLUMN_KEY, "side,case");
    add_columns(&cells, COLUMN_RIGHT, "rate");
    add_columns(&cells, 0, "unit");
    rate_scale scale = rows_gflops_scale(rows);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        grid_add_row(&cells);
        grid_set(&cells, 0, TONE_PLAIN, props_text(row, KEY_SIDE));
        grid_take(&cells, 1, TONE_PLAIN, label_of(row, "", props_text(row, KEY_SETUP)));
        set_rates(&cells, 2, row, (const char *const[]){KEY_RATE, NULL}, scale);
    }
    draw(target, "only on one side", NULL, &cells);
}

void versus_draw_cases(const run *record, page *target) {
    const json_t *rows = json_object_get(record->tables, KEY_VERSUS);
    const json_t *means = json_object_get(record->tables, KEY_MEANS);
    draw_matched(rows, target);
    if (json_array_size(means) > 1 && json_array_size(means) < json_array_size(rows))
        draw_means(means, target);
    draw_unmatched(json_object_get(record->tables, KEY_UNMATCHED), target);
}

/* Says what A and B are, since their table may be a screen away from the closing sentence. */
static void draw_names(const json_t *sides, page *target) {
    const json_t *naming = NULL;
    for (size_t i = 0; i < json_array_size(sides); i++) {
        const json_t *row = json_array_get(sides, i);
        if (props_is(row, KEY_FACT, KEY_PATH) ||
            (props_is(row, KEY_FACT, KEY_MODEL) && props_bool(row, KEY_DIFFERS)))
            naming = row;
    }
    if (!props_text(naming, KEY_A) || !props_text(naming, KEY_B))
        return;
    char *line =
        xformat("A is %s, and B is %s", props_text(naming, KEY_A), props_text(naming, KEY_B));
    page_closing(target, TONE_PLAIN, line);
    free(line);
}

void versus_draw_closing(const run *record, page *target) {
    draw_names(json_object_get(record->tables, KEY_SIDES), target);
    if (record->verdict > VERDICT_WARN) {
        char *line = xformat("verdict: %s", verdict_name(record->verdict));
        page_closing(target, TONE_BAD, line);
        free(line);
    }
    if (record->summary)
        page_closing(target, TONE_PLAIN, record->summary);
}

json_t *versus_picture(const layout *report) {
    static const char *const figures[] = {KEY_RATIO, KEY_RATIO_LOW, KEY_RATIO_HIGH,
                                          KEY_RATIO_PER_WATT};
    const run *record = versus_run(report);
    json_t *list = json_array(), *row;
    size_t i;
    json_array_foreach (record ? json_object_get(record->tables, KEY_VERSUS) : NULL, i, row) {
        char *setups = setups_text(row), *label = label_of(row, "", setups);
        char *printable = text_printable(label ? label : "");
        json_t *entry = json_array();
        list_add(entry, value_text(printable));
        for (size_t j = 0; j < COUNT_OF(figures); j++)
            list_add(entry, value_real(props_real(row, figures[j])));
        list_add(entry, json_boolean(props_bool(row, KEY_IS_LEVEL)));
        list_add(list, entry);
        free(printable);
        free(label);
        free(setups);
    }
    return list;
}
