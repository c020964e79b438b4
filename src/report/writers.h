/* Declares the writers in the table of formats, which is in report.c. */
#pragma once

#include "report/report.h"

status write_table(FILE *out, const run *const *runs, size_t count, const report_style *style);
status write_csv(FILE *out, const run *const *runs, size_t count, const report_style *style);
status write_markdown(FILE *out, const run *const *runs, size_t count, const report_style *style);
status write_html(FILE *out, const run *const *runs, size_t count, const report_style *style);
status write_prometheus(FILE *out, const run *const *runs, size_t count, const report_style *style);
status write_junit(FILE *out, const run *const *runs, size_t count, const report_style *style);
status write_hosts(FILE *out, const run *const *runs, size_t count, const report_style *style);
