/* Draws a list of flat objects as a table under a heading, with a column for each name. */
#pragma once

#include "base/props.h"
#include "base/units.h"
#include "report/layout/page.h"

void rows_draw(page *target, int level, const char *name, const char *detail, const json_t *rows);
/* Does the same for rows whose first `keys` names together tell them apart. Otherwise the first
 * name does, with the second if the first is the host. */
void rows_draw_keyed(page *target, int level, const char *name, const char *detail,
                     const json_t *rows, size_t keys);
/* Draws the table with no heading. */
void rows_draw_bare(page *target, const json_t *rows);
/* Returns the word that marks a row with warnings, or NULL if it has none. The report lists the
 * warnings themselves once, further down. */
const char *rows_warning_mark(const json_t *warnings);

/* Returns the one scale in which a table shows all the rates of its rows that are in GFLOP/s. */
rate_scale rows_gflops_scale(const json_t *rows);
/* Returns the text of a row's field in a table of that scale, or NULL. The caller frees it. */
char *rows_cell_text(const json_t *row, const char *name, rate_scale scale);
