/* A section of results as tables. On a narrow page it takes the first of `thrifts` with which its
 * main table fits. */
#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "record/field.h"
#include "report/layout/rows.h"
#include "report/layout/section.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    THRIFT_NOTES = 1,    /* notes become letters, explained below */
    THRIFT_VERIFIED = 2, /* "every figure verified" is said once */
    THRIFT_METRICS = 4,  /* metrics get a table of their own */
    THRIFT_SIZE = 8,     /* a swept size heads its group instead of filling a column */
    THRIFT_KEYS = 16,    /* lesser parameters share one column */
};

static const unsigned thrifts[] = {
    0,
    THRIFT_NOTES,
    THRIFT_NOTES | THRIFT_VERIFIED,
    THRIFT_METRICS,
    THRIFT_METRICS | THRIFT_VERIFIED,
    THRIFT_METRICS | THRIFT_NOTES,
    THRIFT_METRICS | THRIFT_NOTES | THRIFT_VERIFIED,
    THRIFT_METRICS | THRIFT_NOTES | THRIFT_VERIFIED | THRIFT_SIZE,
    THRIFT_METRICS | THRIFT_NOTES | THRIFT_VERIFIED | THRIFT_SIZE | THRIFT_KEYS,
};

enum figure { RATE, NOISE, SHARE, MEDIAN, MEAN, FASTEST, ITERATIONS, VERIFIED };
enum { MAX_METRICS = 64, FEW_ROWS = 8 };

typedef struct sheet {
    layout *layout;
    const section *section;
    unsigned thrift;
    json_t *metrics; /* name: one such metric */
    json_t *letters; /* note: its letter */
    bool all_verified;
    grid cells;
    size_t key_count;
} sheet;

static const char *varying_name(const sheet *self, size_t position) {
    return json_string_value(json_array_get(self->section->varying, position));
}

static bool heads_group(const sheet *self, const char *name) {
    const char *size = self->section->size_field;
    return (self->thrift & THRIFT_SIZE) && size && strcmp(name, size) == 0;
}

static bool shares_column(const sheet *self, const char *name) {
    return (self->thrift & THRIFT_KEYS) && text_find("host,device,shape,path,dtype", name) < 0;
}

/* One column for each varying field, then the shared one. */
static void add_key_columns(sheet *self) {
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

static void start_row(sheet *self, const section_row *row, const section_row *previous) {
    const char *size = self->section->size_field;
    char *shared = NULL;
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
        text_append(&shared, ", ", phrase);
        free(phrase);
    }
    grid_take(&self->cells, self->key_count, TONE_PLAIN, shared);
}

static void add_metric_columns(sheet *self) {
    const char *name;
    json_t *metric;
    json_object_foreach (self->metrics, name, metric) {
        char *title = field_metric_title(name, metric);
        grid_add_column(&self->cells, title, COLUMN_RIGHT);
        free(title);
    }
}

static void set_metrics(sheet *self, size_t column, const result *item) {
    const char *name;
    json_t *metric;
    json_object_foreach (self->metrics, name, metric)
        grid_take(&self->cells, column++, TONE_PLAIN,
                  field_metric_text(json_object_get(item->metrics, name)));
}

static char *seconds_text(double seconds) {
    return isnan(seconds) ? NULL : xstrdup(format_seconds(seconds).text);
}

static void set_figures(sheet *self, size_t first, const result *item) {
    grid *cells = &self->cells;
    double noise = result_noise_percent(item), share = 100 * item->rate.median / item->peak;
    if (isfinite(item->rate.median))
        grid_set(cells, first + RATE, TONE_STRONG, format_number(item->rate.median).text);
    if (isfinite(noise) && item->samples != 1)
        grid_take(cells, first + NOISE, TONE_PLAIN, xformat("%.*f%%", noise < 9.95, noise));
    if (isfinite(share))
        grid_take(cells, first + SHARE, share > 100.5 ? TONE_WARN : TONE_PLAIN,
                  xformat("%.*f%%", share < 0.95, share));
    grid_take(cells, first + MEDIAN, TONE_PLAIN, seconds_text(item->seconds.median));
    grid_take(cells, first + MEAN, TONE_PLAIN, seconds_text(item->seconds.mean));
    grid_take(cells, first + FASTEST, TONE_PLAIN, seconds_text(item->seconds.min));
    if (item->iterations > 0)
        grid_take(cells, first + ITERATIONS, TONE_PLAIN,
                  xformat("%lld", (long long)item->iterations));
    if (!(self->thrift & THRIFT_VERIFIED) || !self->all_verified)
        grid_set(cells, first + VERIFIED, item->verified ? TONE_GOOD : TONE_BAD,
                 item->verified ? "yes" : "NO");
}

static const char *letter_of(sheet *self, const char *note) {
    if (!json_object_get(self->letters, note)) {
        size_t position = json_object_size(self->letters);
        int letter = 'a' + (int)(position % 26);
        props_set(self->letters, note,
                  position < 26 ? json_sprintf("%c", letter)
                                : json_sprintf("%c%zu", letter, position / 26));
    }
    return props_text(self->letters, note);
}

/* "!1 !3": the numbers of its warnings, which are listed once for the whole report. */
static char *warning_marks(const layout *report, const result *item) {
    char *marks = NULL;
    for (size_t i = 0; i < json_array_size(item->warnings); i++) {
        const char *warning = json_string_value(json_array_get(item->warnings, i));
        if (!warning)
            continue;
        char *mark = xformat("!%lld", (long long)props_int(report->warnings, warning, 0));
        text_append(&marks, " ", mark);
        free(mark);
    }
    return marks;
}

static void set_notes(sheet *self, size_t column, const section_row *row) {
    bool lettered = self->thrift & THRIFT_NOTES;
    char *text = NULL, *marks = warning_marks(self->layout, row->result);
    for (size_t i = 0; i < json_array_size(row->notes); i++) {
        const char *note = json_string_value(json_array_get(row->notes, i));
        text_append(&text, lettered ? "," : "; ", lettered ? letter_of(self, note) : note);
    }
    text_append(&text, " ", marks);
    grid_take(&self->cells, column, marks ? TONE_WARN : TONE_PLAIN, text);
    free(marks);
}

static void set_outcome(sheet *self, const section_row *row) {
    const result *item = row->result;
    bool skipped = item->status == RESULT_SKIPPED;
    if (skipped && run_is_dry(row->run) && self->key_count && !row->run_name)
        return;
    char *text = xstrdup(item->status == RESULT_WRONG ? "WRONG" : result_status_name(item->status));
    char *marks = warning_marks(self->layout, item);
    text_append(&text, ": ", item->reason);
    text_append(&text, " ", marks);
    grid_set_remark(&self->cells, skipped ? TONE_FAINT : TONE_BAD, text);
    free(marks);
    free(text);
}

static void build_main(sheet *self) {
    static const char *const titles[] = {
        [NOISE] = "+/-",   [SHARE] = "peak",       [MEDIAN] = "median",     [MEAN] = "mean",
        [FASTEST] = "min", [ITERATIONS] = "iters", [VERIFIED] = "verified",
    };
    const section *source = self->section;
    const char *unit = source->rows[0].result->unit;
    add_key_columns(self);
    size_t figures = grid_add_column(&self->cells, unit ? unit : "rate", COLUMN_RIGHT);
    for (size_t j = NOISE; j < COUNT_OF(titles); j++)
        grid_add_column(&self->cells,
                        j == SHARE && !(self->thrift & THRIFT_VERIFIED) ? "of peak" : titles[j],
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
        if (!(self->thrift & THRIFT_METRICS))
            set_metrics(self, figures + COUNT_OF(titles), row->result);
        set_notes(self, notes, row);
    }
}

static void draw_metrics(sheet *self) {
    const section *source = self->section;
    const section_row *previous = NULL;
    add_key_columns(self);
    add_metric_columns(self);
    for (const section_row *row = source->rows; row < source->rows + source->count; row++) {
        if (row->result->status != RESULT_OK || !json_object_size(row->result->metrics))
            continue;
        start_row(self, row, previous);
        set_metrics(self, self->key_count + 1, row->result);
        previous = row;
    }
    if (self->cells.row_count)
        page_heading(self->layout->page, 3, "further figures", NULL);
    page_table(self->layout->page, &self->cells);
}

static void sheet_survey(sheet *self) {
    size_t measured = 0, verified = 0;
    for (size_t i = 0; i < self->section->count; i++) {
        const result *item = self->section->rows[i].result;
        const char *name;
        json_t *metric;
        measured += item->status == RESULT_OK;
        verified += item->status == RESULT_OK && item->verified;
        json_object_foreach (item->metrics, name, metric)
            if (!isnan(props_real(metric, KEY_VALUE)) && !json_object_get(self->metrics, name) &&
                json_object_size(self->metrics) < MAX_METRICS)
                props_set(self->metrics, name, json_incref(metric));
    }
    self->all_verified = measured && verified == measured;
}

static void draw_heading(const sheet *self) {
    const section *source = self->section;
    char *detail = field_phrases(source->shared), *line = list_join(source->remarks, "; ");
    page_heading(self->layout->page, 2, source->rows[0].result->benchmark, detail);
    if ((self->thrift & THRIFT_VERIFIED) && self->all_verified)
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

static void draw_matrix(const json_t *matrix, page *target) {
    const json_t *ids = json_object_get(matrix, "ids"), *rows = json_object_get(matrix, "cells");
    grid cells = {0};
    grid_add_column(&cells, "from / to", COLUMN_KEY);
    for (size_t to = 0; to < json_array_size(ids); to++)
        grid_add_column(&cells, json_string_value(json_array_get(ids, to)), COLUMN_RIGHT);
    for (size_t from = 0; from < json_array_size(ids); from++) {
        grid_add_row(&cells);
        grid_set(&cells, 0, TONE_PLAIN, json_string_value(json_array_get(ids, from)));
        for (size_t to = 0; to < json_array_size(ids); to++) {
            const json_t *cell = json_array_get(json_array_get(rows, from), to);
            double rate = json_is_number(cell) ? json_number_value(cell) : NAN;
            if (json_is_string(cell))
                grid_set(&cells, to + 1, TONE_BAD, json_string_value(cell));
            else
                grid_set(&cells, to + 1, TONE_PLAIN, format_number(rate).text);
        }
    }
    page_heading(target, 3, "peer matrix", props_text(matrix, KEY_TITLE));
    page_table(target, &cells);
}

static void draw_matrices(const section *source, page *target) {
    json_t *matrices = section_matrices(source);
    for (size_t i = 0; i < json_array_size(matrices); i++)
        draw_matrix(json_array_get(matrices, i), target);
    json_decref(matrices);
}

static void draw_section(layout *report, const section *source) {
    sheet self = {report, source, .metrics = json_object(), .letters = json_object()};
    sheet_survey(&self);
    for (size_t i = 0; i < COUNT_OF(thrifts); i++) {
        /* A second table costs little for a few rows, and leaves their notes in words. */
        if (thrifts[i] && !(thrifts[i] & THRIFT_METRICS) && source->count <= FEW_ROWS)
            continue;
        grid_clear(&self.cells);
        require_zero(json_object_clear(self.letters), "json_object_clear");
        self.thrift = thrifts[i];
        build_main(&self);
        if (page_fits(report->page, &self.cells))
            break;
    }
    draw_heading(&self);
    page_table(report->page, &self.cells);
    const char *note;
    json_t *letter;
    json_object_foreach (self.letters, note, letter)
        page_note(report->page, TONE_FAINT, json_string_value(letter), note);
    if ((self.thrift & THRIFT_METRICS) && json_object_size(self.metrics))
        draw_metrics(&self);
    /* A page that scrolls has a picture of these instead. */
    if (!report->page->scrolls)
        draw_matrices(source, report->page);
    draw_row_tables(source, report->page);
    json_decref(self.letters);
    json_decref(self.metrics);
}

void layout_results(layout *self) {
    for (size_t i = 0; i < self->section_count; i++)
        draw_section(self, &self->sections[i]);
}
