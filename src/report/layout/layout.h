/* Arranges one or more runs into headings, notes and tables for a page of any format. Several runs
 * share their tables, which then have a column for the host. */
#pragma once

#include "record/run.h"
#include "report/layout/page.h"

typedef struct layout {
    page *page;
    const run *const *runs;
    size_t count;
    /* A run's name is its host, with a number if the host has several runs. It is NULL for a lone
     * run. */
    char **names;
    json_t *warnings; /* This maps each warning's text to a text that says which results have it. */
    struct section *sections;
    size_t section_count;
} layout;

layout layout_open(page *target, const run *const *runs, size_t count);
void layout_close(layout *self);

/* Each of these draws one part of the report. */
void layout_title(layout *self);
void layout_devices(layout *self);
void layout_results(layout *self);
void layout_tables(layout *self);
/* Draws the totals of a model, with their notes. layout_tables ends with them, except on an
 * interactive page, which puts them first. */
void layout_totals(layout *self);
void layout_findings(layout *self);
void layout_runs(layout *self); /* It draws nothing for a lone run. */
void layout_verdict(layout *self);
/* Draws the grid of a lone check, and on a brief page its faults. It draws nothing for other runs.
 */
void layout_check(layout *self);
/* Draws all the parts in that order, with the list of warnings before the findings. A scan of
 * hosts starts with its verdict, its findings and its matrix, and a trend with the first two. A
 * check starts with its grid and its faults; see `is_brief` in page.h. */
void layout_whole(page *target, const run *const *runs, size_t count);

/* Returns the run's command line as it would be typed, or NULL. The caller frees it. */
char *layout_command(const run *record);
