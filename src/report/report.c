#include "report/report.h"

#include "base/alloc.h"
#include "base/text.h"
#include "record/save.h"
#include "report/totals.h"
#include "report/writers.h"

#include <string.h>
#include <strings.h>

static status write_json(FILE *out, const run *const *runs, size_t count,
                         const report_style *style) {
    (void)style;
    return save_runs(out, runs, count);
}

static status write_csv_with_totals(FILE *out, const run *const *runs, size_t count,
                                    const report_style *style) {
    return totals_write_as_results(write_csv, out, runs, count, style);
}

static status write_prometheus_with_totals(FILE *out, const run *const *runs, size_t count,
                                           const report_style *style) {
    return totals_write_as_results(write_prometheus, out, runs, count, style);
}

static const report_format formats[] = {
    {.name = "table", .extensions = "txt,log", .write = write_table},
    {.name = "csv", .extensions = "csv", .write = write_csv_with_totals},
    {.name = "json", .extensions = "json", .write = write_json, .is_always_drafted = true},
    {.name = "md", .extensions = "md,markdown", .write = write_markdown},
    {.name = "html", .extensions = "html,htm", .write = write_html},
    {.name = "prom", .extensions = "prom", .write = write_prometheus_with_totals},
    {.name = "junit", .extensions = "xml", .write = write_junit, .is_always_drafted = true},
    {.name = "hosts", .extensions = "hosts", .write = write_hosts},
};

const report_format *report_format_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

status report_format_of_path(const char *path, const report_format **format) {
    const char *slash = strrchr(path, '/');
    const char *dot = strrchr(slash ? slash : path, '.');
    char known[128] = "";
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *extensions = formats[i].extensions;
        if (dot && text_find(extensions, dot + 1) >= 0) {
            *format = &formats[i];
            return STATUS_OK;
        }
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s.%.*s", i ? ", " : "",
                 (int)strcspn(extensions, ","), extensions);
    }
    return fail(STATUS_USAGE, "'%s' must end in the extension of a format: %s", path, known);
}
