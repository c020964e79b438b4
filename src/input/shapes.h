/* The file of --shapes: a table with the columns m, n and k, typed by hand or written by a tuner or
 * a profiler. */
#pragma once

#include "base/props.h"

/* Takes text from table_text_decode. Gives a new list, never empty, of objects with "m", "n", "k"
 * and perhaps "name", "dtype", "layout" and "batch". They lack any of the last three that is a key
 * of `options`. `max_count` limits a dimension and a batch. It adds a sentence to the list `notes`
 * for each way in which the products differ from the table. A usage error starts with `title`. */
MUST_CHECK status shapes_parse(const char *title, const char *text, const json_t *options,
                               int64_t max_count, json_t **shapes, json_t *notes);
