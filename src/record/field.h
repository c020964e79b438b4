/* Named values as people read them. A value's unit is declared with its key, or is the ending of
 * its name (wait_seconds), so that a writer needs to know no benchmark. What returns `char *` is
 * the caller's to free. */
#pragma once

#include "base/props.h"

/* "size" for size_bytes, "power W" for power_w. */
char *field_title(const char *name);
/* "256 MiB", "yes", "1.25 ms"; NULL for an unknown value. */
char *field_text(const char *name, const json_t *value);
/* Stands without a column's title: "bf16", "layout nt", "2 threads"; NULL if it says nothing. */
char *field_phrase(const char *name, const json_t *value);
/* A result's metric, {"value", "unit"}: the unit goes in the title unless it scales. */
char *field_metric_title(const char *name, const json_t *metric);
char *field_metric_text(const json_t *metric);

/* A copy of a benchmark's parameters with m, n and k as one "shape", src and dst as one "path", and
 * each other one under the key that gives its unit. */
json_t *field_fold(const char *benchmark, const json_t *params);
/* The phrases of all of `fields`, with commas between. */
char *field_phrases(const json_t *fields);
