/* A page is what a layout is drawn on: a terminal, Markdown or HTML. The text that reaches a
 * format's functions is safe to print, but the format must escape it. */
#pragma once

#include "base/props.h"
#include "report/layout/grid.h"

#include <stdio.h>

typedef struct page page;

typedef struct page_ops {
    /* Draws a heading. Level 1 is the title, 2 is a section, and 3 is a table within a section.
     * `detail` may be empty. */
    void (*heading)(page *self, int level, const char *title, const char *detail);
    /* Draws a paragraph after a short `mark` in that tone. If the mark is empty, the text has the
     * tone. */
    void (*note)(page *self, tone shade, const char *mark, const char *text);
    void (*table)(page *self, const grid *cells);
    /* Draws a paragraph that stands outside any section, such as the verdict. */
    void (*closing)(page *self, tone shade, const char *text);
    /* Draws lines that are meant to be copied, so they must not be wrapped or marked up. */
    void (*code)(page *self, const char *const *lines, size_t count);
} page_ops;

/* A format's own struct starts with this one. */
struct page {
    const page_ops *ops;
    FILE *out;
    size_t width;        /* A table should fit this width. It is 0 for no limit. */
    bool is_brief;       /* A check shows its grid and its faults, and leaves out its tables. */
    bool is_interactive; /* Its tables scroll, sort and filter, so they may hold everything. */
};

/* These four make the text safe to print, and treat NULL as empty. page_table also clears the grid,
 * and draws nothing if it has no rows. */
void page_heading(page *self, int level, const char *title, const char *detail);
void page_note(page *self, tone shade, const char *mark, const char *text);
void page_table(page *self, grid *cells);
void page_closing(page *self, tone shade, const char *text);
/* `lines` is a list of texts, which are made safe to print. */
void page_code(page *self, const json_t *lines);
bool page_fits(const page *self, const grid *cells);
