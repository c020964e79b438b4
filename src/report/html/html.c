/* Writes the layout as one self-contained HTML page. Its text and tables need no script. The
 * scripts add sorting, filters and pictures, and they put a file's text only into text nodes. */
#include "base/text.h"
#include "report/html/pictures.h"
#include "report/layout/check.h"
#include "report/layout/evidence/evidence.h"
#include "report/layout/links.h"
#include "report/layout/rows.h"
#include "report/layout/sign_off/sign_off.h"
#include "report/layout/versus.h"
#include "report/markup.h"
#include "report/writers.h"

#include <stdlib.h>

extern const unsigned char html_style_css[], html_tables_js[], html_plot_js[], html_groups_js[],
    html_versus_js[], html_trends_js[], html_pictures_js[];
extern const unsigned char html_evidence_css[];

/* A table's further rows are written as JSON for the script, because a browser lays out a whole
 * fleet's table far too slowly. */
enum { ROWS_AS_MARKUP = 100 };

static const char *const tone_names[] = {
    [TONE_PLAIN] = "",    [TONE_FAINT] = "faint", [TONE_STRONG] = "strong",
    [TONE_GOOD] = "good", [TONE_WARN] = "warn",   [TONE_BAD] = "bad",
};

static void put_element(FILE *out, const char *tag, tone shade, bool right, const char *text) {
    if (shade != TONE_PLAIN || right)
        fprintf(out, "<%s class=\"%s%s\">", tag, right ? "r " : "", tone_names[shade]);
    else
        fprintf(out, "<%s>", tag);
    markup_put_text(out, text);
    fprintf(out, "</%s>", tag);
}

/* Escapes the characters that could end a script element. They occur only inside JSON's strings,
 * where an escape means the same. */
static int put_json_piece(const char *piece, size_t length, void *out) {
    for (size_t i = 0; i < length; i++)
        if (piece[i] == '<' || piece[i] == '>' || piece[i] == '&' || piece[i] == 0x7f)
            fprintf(out, "\\u%04x", piece[i]);
        else
            fputc(piece[i], out);
    return 0;
}

/* Returns a copy whose texts and keys are printable, since the scripts show them as they are. */
static json_t *printable_copy(json_t *value) {
    if (json_is_string(value)) {
        char *text = text_printable(json_string_value(value));
        json_t *copy = value_text(text);
        free(text);
        return copy;
    }
    if (!json_is_object(value) && !json_is_array(value))
        return json_incref(value);
    json_t *copy = json_is_object(value) ? json_object() : json_array(), *inner;
    const char *key;
    json_object_foreach (value, key, inner) {
        char *name = text_printable(key);
        props_set(copy, name, printable_copy(inner));
        free(name);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        list_add(copy, printable_copy(json_array_get(value, i)));
    return copy;
}

/* Takes ownership of `value`. */
static void put_json(FILE *out, json_t *value) {
    json_t *shown = printable_copy(value);
    json_dump_callback(shown, put_json_piece, out, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(shown);
    json_decref(value);
}

static void html_heading(page *self, int level, const char *title, const char *detail) {
    fprintf(self->out, "<h%d>", level);
    markup_put_text(self->out, title);
    fputc(' ', self->out);
    put_element(self->out, "small", TONE_PLAIN, false, detail);
    fprintf(self->out, "</h%d>\n", level);
}

static void html_note(page *self, tone shade, const char *mark, const char *text) {
    fputs("<p>", self->out);
    if (*mark)
        put_element(self->out, "b", shade, false, mark);
    put_element(self->out, "span", *mark ? TONE_PLAIN : shade, false, text);
    fputs("</p>\n", self->out);
}

static void html_closing(page *self, tone shade, const char *text) {
    fprintf(self->out, "<p class=\"%s %s\">", shade == TONE_PLAIN ? "summary" : "verdict",
            tone_names[shade]);
    markup_put_text(self->out, text);
    fputs("</p>\n", self->out);
}

static void html_code(page *self, const char *const *lines, size_t count) {
    fputs("<pre>", self->out);
    for (size_t i = 0; i < count; i++) {
        markup_put_text(self->out, lines[i]);
        fputc('\n', self->out);
    }
    fputs("</pre>\n", self->out);
}

/* The remark counts as a last column. */
static const grid_cell *cell_at(const grid *cells, size_t row, size_t column) {
    return column < cells->column_count ? &cells->rows[row].cells[column]
                                        : &cells->rows[row].remark;
}

static bool is_shown(const grid *cells, size_t column, bool remarks) {
    return column < cells->column_count ? cells->columns[column].used : remarks;
}

static bool is_right(const grid *cells, size_t column) {
    return column < cells->column_count && cells->columns[column].flags & COLUMN_RIGHT;
}

/* Each cell is its text, or [text, tone]. */
static void put_further_rows(FILE *out, const grid *cells, bool remarks) {
    fputs("<script type=\"application/json\">[", out);
    for (size_t i = ROWS_AS_MARKUP; i < cells->row_count; i++) {
        json_t *row = json_array();
        for (size_t j = 0; j <= cells->column_count; j++) {
            const grid_cell *cell = cell_at(cells, i, j);
            const char *text = cell->text ? cell->text : "";
            if (is_shown(cells, j, remarks))
                list_add(row, cell->tone == TONE_PLAIN
                                  ? value_text(text)
                                  : json_pack("[ss]", text, tone_names[cell->tone]));
        }
        fputs(i > ROWS_AS_MARKUP ? ",\n" : "", out);
        put_json(out, row);
    }
    fprintf(out, "]</script><noscript><p>%zu more rows need scripts.</p></noscript>",
            cells->row_count - ROWS_AS_MARKUP);
}

static void html_table(page *self, const grid *cells) {
    FILE *out = self->out;
    bool remarks = grid_has_remarks(cells);
    fputs("<div class=\"table\"><div class=\"scroll\"><table><thead><tr>", out);
    for (size_t j = 0; j <= cells->column_count; j++)
        if (is_shown(cells, j, remarks))
            put_element(out, "th", TONE_PLAIN, is_right(cells, j),
                        j < cells->column_count ? cells->columns[j].title : "status");
    fputs("</tr></thead><tbody>\n", out);
    for (size_t i = 0; i < cells->row_count && i < ROWS_AS_MARKUP; i++) {
        fputs("<tr>", out);
        for (size_t j = 0; j <= cells->column_count; j++) {
            const grid_cell *cell = cell_at(cells, i, j);
            if (is_shown(cells, j, remarks))
                put_element(out, "td", cell->tone, is_right(cells, j), cell->text);
        }
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table></div>", out);
    if (cells->row_count > ROWS_AS_MARKUP)
        put_further_rows(out, cells, remarks);
    fputs("</div>\n", out);
}

static void put_head(FILE *out, const char *title) {
    char *printable = text_printable(title);
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
          "<title>gemmbench: ",
          out);
    markup_put_text(out, printable);
    fprintf(out, "</title>\n<style>\n%s</style></head><body>\n", (const char *)html_style_css);
    free(printable);
}

static void put_command(page *self, const run *record) {
    char *command = layout_command(record);
    if (command)
        page_note(self, TONE_FAINT, "command", command);
    free(command);
}

/* Draws the errors and warnings of the results, which set the verdict without a finding. They are
 * tables, because a fleet may have thousands. */
static void put_errors_and_warnings(const layout *report) {
    json_t *errors = json_array(), *warnings = json_array(), *where;
    const char *text;
    for (size_t i = 0; i < report->count; i++)
        for (size_t j = 0; j < report->runs[i]->result_count; j++) {
            const result *item = report->runs[i]->results[j];
            if (item->status == RESULT_ERROR)
                list_add(errors, json_pack("{sosososo}", KEY_HOST, value_text(report->names[i]),
                                           KEY_DEVICE, value_text(item->device), KEY_BENCHMARK,
                                           value_text(item->benchmark), KEY_REASON,
                                           value_text(item->reason)));
        }
    json_object_foreach (report->warnings, text, where)
        list_add(warnings, json_pack("{sOss}", "seen_in", where, "warning", text));
    rows_draw(report->page, 2, "not measured", NULL, errors);
    rows_draw(report->page, 2, "warnings", NULL, warnings);
    json_decref(warnings);
    json_decref(errors);
}

static void put_sign_off(layout *report) {
    FILE *out = report->page->out;
    put_head(out, sign_off_title(report->runs[0]));
    fputs("<div class=\"sign-off\">\n", out);
    sign_off_draw(report->runs[0], report->page);
    fputs("</div>\n<div id=\"pictures\"></div>\n", out);
    layout_tables(report);
    page_heading(report->page, 2, "this report", NULL);
    page_note(report->page, TONE_FAINT, "verdict", verdict_name(report->runs[0]->verdict));
    page_note(report->page, TONE_FAINT, "made", report->runs[0]->started);
    put_command(report->page, report->runs[0]);
}

static void put_runs(layout *report) {
    page *self = report->page;
    put_head(self->out, versus_run(report)
                            ? SUBCOMMAND_VERSUS
                            : verdict_name(runs_verdict(report->runs, report->count)));
    layout_title(report);
    layout_verdict(report);
    if (report->count == 1)
        put_command(self, report->runs[0]);
    if (versus_run(report))
        versus_draw_sides(report->runs[0], self);
    layout_check(report);
    layout_findings(report);
    layout_totals(report);
    /* A check has its errors and warnings among its faults. */
    if (!check_run(report->runs, report->count))
        put_errors_and_warnings(report);
    fputs("<div id=\"pictures\"></div>\n", self->out);
    if (links_run(report))
        links_draw_matrix(links_run(report), self);
    layout_tables(report);
    layout_results(report);
    layout_devices(report);
    layout_runs(report);
}

/* The evidence on one device is a paper to print, so it has no scripts. */
static status write_evidence(page *self, const run *const *runs, size_t count) {
    put_head(self->out, "evidence");
    fprintf(self->out, "<style>\n%s</style>\n", (const char *)html_evidence_css);
    evidence_draw(self, runs, count);
    fputs("</body></html>\n", self->out);
    return STATUS_OK;
}

status write_html(FILE *out, const run *const *runs, size_t count, const report_style *style) {
    static const page_ops ops = {html_heading, html_note, html_table, html_closing, html_code};
    (void)style;
    page self = {.ops = &ops, .out = out, .is_interactive = true};
    if (evidence_is_of_one_device(runs, count))
        return write_evidence(&self, runs, count);
    layout report = layout_open(&self, runs, count);
    (sign_off_run(runs, count) ? put_sign_off : put_runs)(&report);
    fputs("<script type=\"application/json\" id=\"data\">", out);
    put_json(out, pictures_of(&report));
    fprintf(out, "</script>\n<script>\n%s%s%s%s%s%s</script>\n</body></html>\n",
            (const char *)html_tables_js, (const char *)html_plot_js, (const char *)html_groups_js,
            (const char *)html_versus_js, (const char *)html_trends_js,
            (const char *)html_pictures_js);
    layout_close(&report);
    return STATUS_OK;
}
