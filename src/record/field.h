/* Formats named values for people to read. A value's unit is declared with its key, or is the
 * ending of its name (wait_seconds), so a writer need not know the benchmark. The caller frees
 * every `char *` that these functions return. */
#pragma once

#include "base/props.h"
#include "base/units.h"

/* Returns a column's title: "size" for size_bytes, or "power W" for power_w. */
char *field_title(const char *name);
/* Returns a cell's text, such as "256 MiB", "yes" or "1.25 ms", or NULL for an unknown value. */
char *field_text(const char *name, const json_t *value);
/* Returns a text that is clear without a column's title, such as "bf16", "layout nt" or "2
 * threads". It is NULL for an unknown value and for a flag that is off. */
char *field_phrase(const char *name, const json_t *value);
/* These two format a result's metric, which is {"value", "unit"}. The unit goes in the title,
 * except for seconds, bytes and percentages, which the cell's text shows. */
char *field_metric_title(const char *name, const json_t *metric);
char *field_metric_text(const json_t *metric);
/* Formats a metric for a column whose title was made from its `highest` metric. */
char *field_metric_cell(const json_t *metric, const json_t *highest);

/* Tells whether the values of this name are in GFLOP/s. */
bool field_is_gflops(const char *name);
/* Returns the title of a column of such values: "burst TFLOP/s" for burst_gflops. */
char *field_rate_title(const char *name, rate_scale scale);

/* Returns a copy of a benchmark's parameters for display. In it, m, n and k are one "shape", and
 * src and dst are one "path". Each other parameter is under the key that key_with_unit gives. */
json_t *field_fold(const char *benchmark, const json_t *params);
/* Joins the phrases of all the fields with commas. */
char *field_phrases(const json_t *fields);
