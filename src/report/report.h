/* The output formats. A writer knows no benchmark: it shows whatever the records hold. */
#pragma once

#include "record/run.h"

#include <stdio.h>

typedef struct report_style {
    bool color; /* escape sequences, for a terminal */
} report_style;

typedef struct report_format {
    const char *name;
    const char *extensions; /* comma-separated, without dots */
    /* Writes one or more runs. The caller checks `out` for errors afterwards. */
    status (*write)(FILE *out, const run *const *runs, size_t count, const report_style *style);
} report_format;

#define REPORT_FORMAT_NAMES "table,csv,json,md,html,prom,hosts"

/* NULL if there is none. */
const report_format *report_format_named(const char *name);
/* By extension; a usage error lists the known ones. */
MUST_CHECK status report_format_of_path(const char *path, const report_format **format);
