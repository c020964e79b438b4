/* Where a layout goes: a terminal, Markdown or HTML. Text arrives printable and unescaped. */
#pragma once

#include "base/status.h"
#include "report/layout/grid.h"

#include <stdio.h>

typedef struct page page;

typedef struct page_ops {
    /* Level 1 is the title, 2 a section, 3 a table within one. `detail` may be empty. */
    void (*heading)(page *self, int level, const char *title, const char *detail);
    /* A paragraph, after a short `mark` in that tone. With an empty mark, the text has the tone. */
    void (*note)(page *self, tone shade, const char *mark, const char *text);
    void (*table)(page *self, const grid *cells);
    /* A paragraph that stands apart, outside any section. */
    void (*closing)(page *self, tone shade, const char *text);
} page_ops;

/* A format's own struct starts with this one. */
struct page {
    const page_ops *ops;
    FILE *out;
    size_t width; /* that a table should fit, or 0 for any */
    bool scrolls; /* its tables scroll, sort and filter, so they may hold everything */
};

/* These make the text printable; NULL counts as empty. page_table also clears the grid, and draws
 * nothing for one with no rows. */
void page_heading(page *self, int level, const char *title, const char *detail);
void page_note(page *self, tone shade, const char *mark, const char *text);
void page_table(page *self, grid *cells);
void page_closing(page *self, tone shade, const char *text);
bool page_fits(const page *self, const grid *cells);
