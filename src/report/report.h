/* Lists the output formats, and finds one by its name or by a file's extension. */
#pragma once

#include "record/run.h"

#include <stdio.h>

typedef struct report_style {
    bool color;   /* If true, the text may hold a terminal's escape sequences. */
    bool verbose; /* If true, the table of a check has every figure, in place of one screen. */
} report_style;

/* Writes one or more runs. The caller checks `out` for errors afterwards. */
typedef status report_writer(FILE *out, const run *const *runs, size_t count,
                             const report_style *style);

typedef struct report_format {
    const char *name;
    const char *extensions; /* comma-separated, without dots */
    report_writer *write;
    /* Even a short run replaces such a file when it starts, so that a crash leaves no older pass.
     */
    bool is_always_drafted;
} report_format;

#define REPORT_FORMAT_NAMES "table,csv,json,md,html,prom,junit,hosts"

/* Returns NULL if no format has that name. */
const report_format *report_format_named(const char *name);
/* Chooses a format by the path's extension. An unknown one is a usage error that lists the
 * others. */
MUST_CHECK status report_format_of_path(const char *path, const report_format **format);
