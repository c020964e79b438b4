/* Writes the layout as plain text in 100 columns. If a table is too wide, the gaps between its
 * columns are narrowed first, and then its long cells are wrapped. If it is still too wide, it is
 * split into bands of columns, one below the other, and each band repeats the key columns. */
#include "base/alloc.h"
#include "report/layout/layout.h"
#include "report/layout/wrap.h"
#include "report/writers.h"

#include <stdlib.h>
#include <string.h>

enum {
    SCREEN = 100,
    INDENT = 2,
    ROOM = SCREEN - INDENT,
    NARROWEST_WRAP = 20, /* Text is not wrapped narrower than this. */
    BAND_CELL = 36,      /* the widest cell of a table in bands */
};

typedef struct terminal {
    page page;
    bool color;
    bool started; /* A line has been written. */
    bool closing; /* A closing paragraph has been written. */
    /* The next character goes in this column. Padding is written only when text follows it. */
    size_t column;
} terminal;

static void put_at(terminal *self, size_t column, tone shade, wrap_line line) {
    static const char *const codes[] = {
        [TONE_FAINT] = "2", [TONE_STRONG] = "1", [TONE_GOOD] = "32",
        [TONE_WARN] = "33", [TONE_BAD] = "1;31",
    };
    if (!line.bytes)
        return;
    for (; self->column < column; self->column++)
        fputc(' ', self->page.out);
    if (self->color && shade != TONE_PLAIN)
        fprintf(self->page.out, "\033[%sm%.*s\033[0m", codes[shade], line.bytes, line.text);
    else
        fprintf(self->page.out, "%.*s", line.bytes, line.text);
    self->column += line.width;
}

static void end_line(terminal *self) {
    fputc('\n', self->page.out);
    self->column = 0;
    self->started = true;
}

/* Writes wrapped text from `column` on, and does not end its last line. */
static void put_wrapped(terminal *self, size_t column, tone shade, const char *text) {
    while (text) {
        put_at(self, column, shade, wrap_next(&text, SCREEN - column));
        if (text)
            end_line(self);
    }
}

/* Writes `text` to the right of what the line holds, or below it if little room is left, and ends
 * the line. */
static void finish_line(terminal *self, size_t column, tone shade, const char *text) {
    if (*text && column > SCREEN * 2 / 5 && column + wrap_width(text) > SCREEN) {
        end_line(self);
        column = 2 * (size_t)INDENT;
    }
    if (*text)
        put_wrapped(self, column, shade, text);
    end_line(self);
}

static void terminal_heading(page *base, int level, const char *title, const char *detail) {
    terminal *self = (terminal *)base;
    if (self->started)
        end_line(self);
    put_wrapped(self, level > 2 ? INDENT : 0, TONE_STRONG, title);
    finish_line(self, self->column + GRID_GAP, TONE_PLAIN, detail);
}

static void terminal_note(page *base, tone shade, const char *mark, const char *text) {
    terminal *self = (terminal *)base;
    put_wrapped(self, INDENT, shade, mark);
    finish_line(self, *mark ? self->column + GRID_GAP : INDENT, *mark ? TONE_PLAIN : shade, text);
}

static void terminal_closing(page *base, tone shade, const char *text) {
    terminal *self = (terminal *)base;
    if (self->started && !self->closing)
        end_line(self);
    self->closing = true;
    finish_line(self, 0, shade, text);
}

static void terminal_code(page *base, const char *const *lines, size_t count) {
    for (size_t i = 0; i < count; i++)
        fprintf(base->out, "%*s%s\n", 2 * INDENT, "", lines[i]);
}

/* A band is the columns of a grid that are drawn side by side. */
typedef struct band {
    const grid *cells;
    size_t *widths; /* the widths of all the grid's columns */
    size_t *columns, count;
    size_t gap;
    /* Row numbers replace keys that are missing or too wide to repeat. This is their width, or
     * 0. */
    size_t number_width;
    bool first;
} band;

static size_t band_width(const band *self) {
    size_t total = self->number_width;
    for (size_t i = 0; i < self->count; i++)
        total += (total ? self->gap : 0) + self->widths[self->columns[i]];
    return total;
}

static size_t band_start(const band *self) {
    return INDENT + (self->number_width ? self->number_width + self->gap : 0);
}

/* Writes the next line of each cell, and moves `rests` past it. Returns whether any cell has more
 * text. `cells` is NULL for the titles. */
static bool put_cell_lines(terminal *self, const band *shown, const grid_cell *cells,
                           const char **rests) {
    size_t at = band_start(shown);
    bool more = false;
    for (size_t i = 0; i < shown->count; i++) {
        size_t column = shown->columns[i], width = shown->widths[column];
        wrap_line line = wrap_next(&rests[i], width);
        bool right = shown->cells->columns[column].flags & COLUMN_RIGHT && line.width < width;
        put_at(self, right ? at + width - line.width : at, cells ? cells[column].tone : TONE_FAINT,
               line);
        more |= rests[i] != NULL;
        at += width + shown->gap;
    }
    return more;
}

static size_t line_count(const char *text, size_t width) {
    size_t lines = 0;
    for (; text; lines++)
        wrap_next(&text, width);
    return lines;
}

/* Writes the titles so that their last lines are level. */
static void put_titles(terminal *self, const band *shown, const char **rests) {
    size_t tallest = 0, *heights = xcalloc(shown->count + 1, sizeof *heights);
    for (size_t i = 0; i < shown->count; i++) {
        size_t column = shown->columns[i];
        heights[i] = line_count(shown->cells->columns[column].title, shown->widths[column]);
        tallest = heights[i] > tallest ? heights[i] : tallest;
    }
    for (size_t left = tallest; left > 0; left--) {
        for (size_t i = 0; i < shown->count; i++)
            if (heights[i] == left)
                rests[i] = shown->cells->columns[shown->columns[i]].title;
        put_cell_lines(self, shown, NULL, rests);
        end_line(self);
    }
    free(heights);
}

static bool is_key(const band *shown, size_t column) {
    return shown->cells->columns[column].flags & COLUMN_KEY;
}

static void put_row(terminal *self, const band *shown, size_t position, const char **rests) {
    const grid_row *row = &shown->cells->rows[position];
    size_t after_keys = band_start(shown);
    bool has_figures = false;
    for (size_t i = 0; i < shown->count; i++) {
        size_t column = shown->columns[i];
        rests[i] = row->cells[column].text;
        has_figures |= rests[i] && !is_key(shown, column);
        after_keys += is_key(shown, column) ? shown->widths[column] + shown->gap : 0;
    }
    if (shown->number_width) {
        char number[24];
        int digits = snprintf(number, sizeof number, "#%zu", row->number);
        put_at(self, INDENT, TONE_FAINT, (wrap_line){number, digits, (size_t)digits});
    } else if (!shown->first && !has_figures) {
        memset((void *)rests, 0, shown->count * sizeof *rests);
        return;
    }
    while (put_cell_lines(self, shown, row->cells, rests))
        end_line(self);
    if (has_figures && shown->first && row->remark.text)
        end_line(self);
    finish_line(self, after_keys, row->remark.tone,
                shown->first && row->remark.text ? row->remark.text : "");
}

static void put_band(terminal *self, const band *shown) {
    const char **rests = xcalloc(shown->count + 1, sizeof *rests);
    if (!shown->first)
        end_line(self);
    put_titles(self, shown, rests);
    for (size_t i = 0; i < shown->cells->row_count; i++) {
        const char *group = shown->cells->rows[i].group;
        if (group && i)
            end_line(self);
        if (group && *group)
            finish_line(self, INDENT, TONE_STRONG, group);
        put_row(self, shown, i, rests);
    }
    free((void *)rests);
}

static void band_limit_widths(band *self, size_t cap) {
    for (size_t j = 0; j < self->cells->column_count; j++) {
        size_t width = grid_column_width(self->cells, j);
        self->widths[j] = width < cap ? width : cap;
    }
}

/* Narrows the gaps, or else the widest columns, until the band fits. Returns false if it cannot. */
static bool band_shrink_to_fit(band *self) {
    band_limit_widths(self, ROOM);
    for (self->gap = GRID_GAP; self->gap > 0; self->gap--)
        if (band_width(self) <= ROOM)
            return true;
    self->gap = GRID_GAP;
    for (size_t cap = ROOM; cap >= NARROWEST_WRAP; cap--) {
        for (size_t j = 0; j < self->cells->column_count; j++)
            self->widths[j] = self->widths[j] < cap ? self->widths[j] : cap;
        if (band_width(self) <= ROOM)
            return true;
    }
    return false;
}

/* Widens the columns into any spare room, so that their titles take one line, or else two. */
static void band_widen_for_titles(band *self) {
    for (size_t lines = 2; lines > 0; lines--)
        for (size_t i = 0; i < self->count; i++) {
            size_t *width = &self->widths[self->columns[i]], before = *width;
            const char *title = self->cells->columns[self->columns[i]].title;
            while (*width <= ROOM && line_count(title, *width) > lines)
                ++*width;
            if (band_width(self) > ROOM)
                *width = before;
        }
}

static void put_bands(terminal *self, band *shown) {
    const grid *cells = shown->cells;
    size_t all = shown->count, keys = 0;
    size_t *order = memcpy(xcalloc(all, sizeof *order), shown->columns, all * sizeof *order);
    band_limit_widths(shown, BAND_CELL);
    while (keys < all && is_key(shown, order[keys]))
        keys++;
    shown->count = keys;
    if (cells->row_count > 1 && !keys)
        shown->number_width = 1;
    if (shown->number_width || band_width(shown) + shown->gap + BAND_CELL > ROOM) {
        shown->number_width =
            (size_t)snprintf(NULL, 0, "#%zu", cells->rows[cells->row_count - 1].number);
        keys = 0;
    }
    for (size_t next = keys; next < all; shown->first = false) {
        for (shown->count = keys; next < all; next++) {
            shown->columns[shown->count++] = order[next];
            if (band_width(shown) > ROOM) {
                shown->count--;
                break;
            }
        }
        put_band(self, shown);
    }
    free(order);
}

static void terminal_table(page *base, const grid *cells) {
    band shown = {.cells = cells, .first = true};
    shown.widths = xcalloc(cells->column_count + 1, sizeof *shown.widths);
    shown.columns = xcalloc(cells->column_count + 1, sizeof *shown.columns);
    for (size_t j = 0; j < cells->column_count; j++)
        if (cells->columns[j].used)
            shown.columns[shown.count++] = j;
    if (band_shrink_to_fit(&shown)) {
        band_widen_for_titles(&shown);
        put_band((terminal *)base, &shown);
    } else {
        put_bands((terminal *)base, &shown);
    }
    free(shown.columns);
    free(shown.widths);
}

status write_table(FILE *out, const run *const *runs, size_t count, const report_style *style) {
    static const page_ops ops = {terminal_heading, terminal_note, terminal_table, terminal_closing,
                                 terminal_code};
    terminal self = {
        .page = {.ops = &ops, .out = out, .width = ROOM, .is_brief = !(style && style->verbose)},
        .color = style && style->color};
    layout_whole(&self.page, runs, count);
    return STATUS_OK;
}
