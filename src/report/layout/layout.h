/* What a person reads of one or more runs, whatever the page that shows it. Several runs share
 * their tables, with a column for the host. */
#pragma once

#include "record/run.h"
#include "report/layout/page.h"

typedef struct layout {
    page *page;
    const run *const *runs;
    size_t count;
    char **names;     /* of the runs: the host, numbered if it has several; NULLs for a lone run */
    json_t *warnings; /* text: its number, in the order met */
    struct section *sections;
    size_t section_count;
} layout;

layout layout_open(page *target, const run *const *runs, size_t count);
void layout_close(layout *self);

void layout_title(layout *self);
void layout_devices(layout *self);
void layout_results(layout *self);
void layout_tables(layout *self);
void layout_warnings(layout *self);
void layout_findings(layout *self);
void layout_runs(layout *self); /* a row each, if there are several */
void layout_verdict(layout *self);
/* All of them, in that order. */
void layout_whole(page *target, const run *const *runs, size_t count);

tone layout_tone(verdict outcome);
/* As it would be typed, or NULL; the caller frees it. */
char *layout_command(const run *record);
