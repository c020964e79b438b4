/* Loads saved result files into records. Several threads may load at once. */
#pragma once

#include "record/run.h"

#define LOAD_MAX_BYTES ((size_t)256 << 20)
enum { LOAD_MAX_DEPTH = 32 };

/* Appends the file's run, or each run of a bundle; on an error, none. The error is STATUS_USAGE,
 * and its text starts with the path.
 *
 * A file is not taken at its word. An ok result with no rate, or with a rate that is not verified,
 * loads as an error, and the verdict is raised to what the results and findings support. */
MUST_CHECK status load_file(const char *path, run_list *runs);
/* The same from the contents of a file, which have a NUL after their `length` bytes. */
MUST_CHECK status load_text(const char *text, size_t length, run_list *runs);

/* Owns its paths, which are bytes as given. Start it zeroed. */
typedef struct path_list {
    char **items;
    size_t count;
} path_list;

/* Appends the files that a JSON list of paths names. A folder gives every *.json below it, in
 * natural order, leaving out hidden names. A file that is named twice comes once. What cannot be
 * opened inside a folder is listed all the same, for load_file to name. A named path that does not
 * exist, or a named folder with no such file, is a usage error. */
MUST_CHECK status path_list_expand(path_list *self, const json_t *paths);
void path_list_clear(path_list *self);
