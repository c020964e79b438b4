/* Draws each section of results as tables. On a narrow page, it tries ever more compact forms of
 * the main table until one fits. */
#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "record/field.h"
#include "report/layout/notes.h"
#include "report/layout/rows.h"
#include "report/layout/section.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    COMPACT_NOTES = 1,    /* Notes go below the table, each with the rows that it is about. */
    COMPACT_VERIFIED = 2, /* The heading says "every figure verified", in place of a column. */
    COMPACT_METRICS = 4,  /* The metrics get a table of their own. */
    COMPACT_SIZE = 8,     /* A swept size is the title of a group of rows, in place of a column. */
    COMPACT_KEYS = 16,    /* The less important parameters share one column. */
};

/* The forms are tried in this order. */
static const unsigned compact_forms[] = {
    0,
    COMPACT_NOTES,
    COMPACT_NOTES | COMPACT_VERIFIED,
    COMPACT_METRICS,
    COMPACT_METRICS | COMPACT_VERIFIED,
    COMPACT_METRICS | COMPACT_NOTES,
    COMPACT_METRICS | COMPACT_NOTES | COMPACT_VERIFIED,
    COMPACT_METRICS | COMPACT_NOTES | COMPACT_VERIFIED | COMPACT_SIZE,
    COMPACT_METRICS | COMPACT_NOTES | COMPACT_VERIFIED | COMPACT_SIZE | COMPACT_KEYS,
};

enum figure { RATE, NOISE, SHARE, MEMORY_SHARE, MEDIAN, MEAN, FASTEST, ITERATIONS, VERIFIED };
enum { MAX_METRICS = 64, FEW_ROWS = 8 };

typedef struct section_table {
    layout *layout;
    const section *section;
    unsigned compact;
    json_t *metrics; /* This maps each metric's name to its highest, which gives its unit. */
    rate_scale scale;
    bool all_verified;
    grid cells;
    size_t key_count;
} section_table;

static const char *varying_name(const section_table *self, size_t position) {
    return json_string_value(json_array_get(self->section->varying, position));
}

static bool heads_group(const section_table *self, const char *name) {
    const char *size = self->section->size_field;
    return (self->compact & COMPACT_SIZE) && size && strcmp(name, size) == 0;
}

static bool shares_column(const section_table *self, const char *name) {
    static const char *const important[] = {KEY_HOST,  KEY_DEVICE, KEY_SHAPE, KEY_PATH,
                                            KEY_DTYPE, KEY_NAME,   NULL};
    return (self->compact & COMPACT_KEYS) && !key_is_among(name, important);
}

/* Adds a column for each varying field, and then the one that COMPACT_KEYS merges fields into. */
static void add_key_columns(section_table *self) {
    const section *source = self->section;
    self->key_count = json_array_size(source->varying);
    for (size_t j = 0; j < self->key_count; j++) {
        bool number = false;
        for (size_t i = 0; !number && i < source->count; i++)
            number = json_is_number(json_object_get(source->rows[i].fields, varying_name(self, j)));
        char *title = field_title(varying_name(self, j));
        grid_add_column(&self->cells, title, COLUMN_KEY | (number ? COLUMN_RIGHT : 0));
        free(title);
    }
    grid_add_column(&self->cells, "case", COLUMN_KEY);
}

static void start_row(section_table *self, const section_row *row, const section_row *previous) {
    const char *size = self->section->size_field;
    char *merged = NULL;
    grid_add_row(&self->cells);
    if (size && (!previous || previous->size != row->size)) {
        char *title = field_phrase(size, json_object_get(row->fields, size));
        grid_start_group(&self->cells, title && heads_group(self, size) ? title : "");
        free(title);
    }
    for (size_t j = 0; j < self->key_count; j++) {
        const char *name = varying_name(self, j);
        const json_t *value = json_object_get(row->fields, name);
        if (heads_group(self, name))
            continue;
        if (!shares_column(self, name)) {
            grid_take(&self->cells, j, TONE_PLAIN, field_text(name, value));
            continue;
        }
        char *phrase = field_phrase(name, value);
        text_append(&merged, ", ", phrase);
        free(phrase);
    }
    grid_take(&self->cells, self->key_count, TONE_PLAIN, merged);
}

static void add_metric_columns(section_table *self) {
    const char *name;
    json_t *metric;
    json_object_foreach (self->metrics, name, metric) {
        char *title = field_metric_title(name, metric);
        grid_add_column(&self->cells, title, COLUMN_RIGHT);
        free(title);
    }
}

static void set_metrics(section_table *self, size_t column, const result *item) {
    const char *name;
    json_t *metric;
    json_object_foreach (self->metrics, name, metric)
        grid_take(&self->cells, column++, TONE_PLAIN,
                  field_metric_cell(json_object_get(item->metrics, name), metric));
}

static char *seconds_text(double seconds) {
    return isnan(seconds) ? NULL : xstrdup(format_seconds(seconds).text);
}

static char *noise_text(const result *item) {
    double noise = result_noise_percent(item);
    return isfinite(noise) && item->samples != 1 ? xformat("%.*f%%", noise < 9.95, noise) : NULL;
}

static void set_verified(section_table *self, size_t column, const result *item) {
    if (!(self->compact & COMPACT_VERIFIED) || !self->all_verified)
        grid_set(&self->cells, column, item->verified ? TONE_GOOD : TONE_BAD,
                 item->verified ? "yes" : "NO");
}

static void set_share(grid *cells, size_t column, double percent) {
    if (isfinite(percent))
        grid_take(cells, column, percent > 100.5 ? TONE_WARN : TONE_PLAIN,
                  xformat("%.*f%%", percent < 0.95, percent));
}

static void set_figures(section_table *self, size_t first, const result *item) {
    grid *cells = &self->cells;
    if (isfinite(item->rate.median))
        grid_set(cells, first + RATE, TONE_STRONG,
                 format_scaled(item->rate.median, self->scale).text);
    grid_take(cells, first + NOISE, TONE_PLAIN, noise_text(item));
    if (props_text(item->details, KEY_LIMITED_BY))
        set_share(cells, first + MEMORY_SHARE, result_metric(item, KEY_OF_MEMORY));
    else
        set_share(cells, first + SHARE, 100 * item->rate.median / item->peak);
    grid_take(cells, first + MEDIAN, TONE_PLAIN, seconds_text(item->seconds.median));
    grid_take(cells, first + MEAN, TONE_PLAIN, seconds_text(item->seconds.mean));
    grid_take(cells, first + FASTEST, TONE_PLAIN, seconds_text(item->seconds.min));
    if (item->iterations > 0)
        grid_take(cells, first + ITERATIONS, TONE_PLAIN,
                  xformat("%lld", (long long)item->iterations));
    set_verified(self, first + VERIFIED, item);
}

static void set_notes(section_table *self, size_t column, const section_row *row) {
    const char *mark = rows_warning_mark(row->result->warnings);
    char *text = self->compact & COMPACT_NOTES ? NULL : list_join(row->notes, "; ");
    text_append(&text, "; ", mark);
    grid_take(&self->cells, column, mark ? TONE_WARN : TONE_PLAIN, text);
}

static void set_outcome(section_table *self, const section_row *row) {
    const result *item = row->result;
    bool skipped = item->status == RESULT_SKIPPED;
    if (skipped && run_is_dry(row->run) && self->key_count && !row->run_name)
        return;
    char *text = xstrdup(item->status == RESULT_WRONG ? "WRONG" : result_status_name(item->status));
    text_append(&text, ": ", item->reason);
    text_append(&text, "; ", rows_warning_mark(item->warnings));
    grid_set_remark(&self->cells, skipped ? TONE_FAINT : TONE_BAD, text);
    free(text);
}

static void build_main(section_table *self) {
    static const char *const titles[] = {
        [NOISE] = "+/-", [SHARE] = "peak",  [MEMORY_SHARE] = "of memory", [MEDIAN] = "median",
        [MEAN] = "mean", [FASTEST] = "min", [ITERATIONS] = "iters",       [VERIFIED] = "verified",
    };
    const section *source = self->section;
    const char *unit = self->scale.unit;
    add_key_columns(self);
    size_t figures = grid_add_column(&self->cells, *unit ? unit : "rate", COLUMN_RIGHT);
    for (size_t j = NOISE; j < COUNT_OF(titles); j++)
        grid_add_column(&self->cells,
                        j == SHARE && !(self->compact & COMPACT_VERIFIED) ? "of peak" : titles[j],
                        j == VERIFIED ? 0 : COLUMN_RIGHT);
    add_metric_columns(self);
    size_t notes = grid_add_column(&self->cells, "notes", 0);
    for (size_t i = 0; i < source->count; i++) {
        const section_row *row = &source->rows[i];
        start_row(self, row, i ? row - 1 : NULL);
        if (row->result->status != RESULT_OK) {
            set_outcome(self, row);
            continue;
        }
        set_figures(self, figures, row->result);
        if (!(self->compact & COMPACT_METRICS))
            set_metrics(self, figures + COUNT_OF(titles), row->result);
        set_notes(self, notes, row);
    }
}

static void set_bandwidth(grid *cells, size_t column, tone shade, double gbs) {
    if (isfinite(gbs))
        grid_take(cells, column, shade,
                  gbs < 0.1 ? xformat("%.5f", gbs) : xstrdup(format_number(gbs).text));
}

static bool ends_alike(const result *one, const result *other) {
    return one->status == other->status && one->reason && other->reason &&
           strcmp(one->reason, other->reason) == 0;
}

/* Collectives have the columns that people know from nccl-tests, and a gap between operations. */
static void build_curves(section_table *self) {
    enum { TIME, ALGORITHM, BUS, SPREAD, CHECKED };
    static const char *const titles[] = {"time", "algbw GB/s", "busbw GB/s", "+/-", "verified"};
    const section *source = self->section;
    grid *cells = &self->cells;
    add_key_columns(self);
    size_t first = cells->column_count;
    for (size_t j = 0; j < COUNT_OF(titles); j++)
        grid_add_column(cells, titles[j], j == CHECKED ? 0 : COLUMN_RIGHT);
    add_metric_columns(self);
    size_t notes = grid_add_column(cells, "notes", 0);
    for (const section_row *row = source->rows; row < source->rows + source->count; row++) {
        const result *item = row->result, *before = row > source->rows ? row[-1].result : NULL;
        start_row(self, row, NULL);
        if (before && !json_equal(json_object_get(before->params, KEY_OP),
                                  json_object_get(item->params, KEY_OP)))
            grid_start_group(cells, "");
        if (item->status != RESULT_OK) {
            if (before && ends_alike(item, before) && !run_is_dry(row->run))
                grid_set_remark(cells, TONE_FAINT, "as above");
            else
                set_outcome(self, row);
            continue;
        }
        grid_take(cells, first + TIME, TONE_PLAIN, seconds_text(item->seconds.median));
        set_bandwidth(cells, first + ALGORITHM, TONE_PLAIN,
                      result_metric(item, KEY_ALGORITHM_BANDWIDTH));
        set_bandwidth(cells, first + BUS, TONE_STRONG, item->rate.median);
        grid_take(cells, first + SPREAD, TONE_PLAIN, noise_text(item));
        set_verified(self, first + CHECKED, item);
        if (!(self->compact & COMPACT_METRICS))
            set_metrics(self, first + COUNT_OF(titles), item);
        set_notes(self, notes, row);
    }
}

static bool has_shown_metric(const section_table *self, const result *item) {
    const char *name;
    json_t *metric;
    json_object_foreach (self->metrics, name, metric)
        if (!isnan(result_metric(item, name)))
            return true;
    return false;
}

static void draw_metrics(section_table *self) {
    const section *source = self->section;
    const section_row *previous = NULL;
    add_key_columns(self);
    add_metric_columns(self);
    for (const section_row *row = source->rows; row < source->rows + source->count; row++) {
        if (row->result->status != RESULT_OK || !has_shown_metric(self, row->result))
            continue;
        start_row(self, row, previous);
        grid_number_row(&self->cells, (size_t)(row - source->rows) + 1);
        set_metrics(self, self->key_count + 1, row->result);
        previous = row;
    }
    if (self->cells.row_count)
        page_heading(self->layout->page, 3, "further figures", NULL);
    page_table(self->layout->page, &self->cells);
}

static void scan_results(section_table *self) {
    size_t measured = 0, verified = 0;
    double highest = 0;
    for (size_t i = 0; i < self->section->count; i++) {
        const result *item = self->section->rows[i].result;
        const char *name;
        json_t *metric;
        measured += item->status == RESULT_OK;
        verified += item->status == RESULT_OK && item->verified;
        if (item->status == RESULT_OK)
            highest = fmax(highest, item->rate.median);
        json_object_foreach (item->metrics, name, metric) {
            const json_t *known = json_object_get(self->metrics, name);
            double value = props_real(metric, KEY_VALUE);
            if (known ? value > props_real(known, KEY_VALUE)
                      : !isnan(value) && json_object_size(self->metrics) < MAX_METRICS)
                props_set(self->metrics, name, json_incref(metric));
        }
    }
    self->scale = rate_scale_for(highest, self->section->rows[0].result->unit);
    self->all_verified = measured && verified == measured;
}

static void draw_heading(const section_table *self) {
    const section *source = self->section;
    char *detail = field_phrases(source->shared), *line = list_join(source->remarks, "; ");
    page_heading(self->layout->page, 2, source->rows[0].result->benchmark, detail);
    if ((self->compact & COMPACT_VERIFIED) && self->all_verified)
        text_append(&line, "; ", "every figure verified");
    page_note(self->layout->page, TONE_FAINT, NULL, line);
    free(line);
    free(detail);
}

static void draw_row_tables(const section *source, page *target) {
    for (const section_row *row = source->rows; row < source->rows + source->count; row++) {
        const char *name;
        json_t *rows;
        json_object_foreach (row->result->tables, name, rows) {
            char *title = section_row_title(source, row);
            rows_draw(target, 3, name, title, rows);
            free(title);
        }
    }
}

static void draw_section(layout *report, const section *source) {
    section_table self = {report, source, .metrics = json_object()};
    bool has_curves = section_has_curves(source);
    scan_results(&self);
    /* These two metrics have columns of their own. */
    bool has_memory_shares = json_object_del(self.metrics, KEY_OF_MEMORY) == 0;
    if (has_curves) {
        (void)json_object_del(self.metrics, KEY_ALGORITHM_BANDWIDTH);
        (void)json_object_del(self.metrics, KEY_USUAL); /* It repeats a scan's rate. */
    }
    for (size_t i = 0; i < COUNT_OF(compact_forms); i++) {
        /* With few rows, a second table for the metrics is preferred, because the notes can then
         * stay in words. */
        if (compact_forms[i] && !(compact_forms[i] & COMPACT_METRICS) && source->count <= FEW_ROWS)
            continue;
        grid_clear(&self.cells);
        self.compact = compact_forms[i] | (has_curves ? COMPACT_VERIFIED : 0);
        if (has_curves)
            build_curves(&self);
        else
            build_main(&self);
        if (page_fits(report->page, &self.cells))
            break;
    }
    draw_heading(&self);
    page_table(report->page, &self.cells);
    if (self.compact & COMPACT_NOTES)
        notes_draw(source, report->page);
    if (has_memory_shares)
        page_note(report->page, TONE_FAINT, "of memory",
                  "the share of the memory's bandwidth, for a product that memory limits");
    if ((self.compact & COMPACT_METRICS) && json_object_size(self.metrics))
        draw_metrics(&self);
    /* An interactive page has a picture of the matrices instead. */
    if (!report->page->is_interactive)
        section_draw_matrices(source, report->page);
    draw_row_tables(source, report->page);
    json_decref(self.metrics);
}

void layout_results(layout *self) {
    for (size_t i = 0; i < self->section_count; i++)
        draw_section(self, &self->sections[i]);
}
