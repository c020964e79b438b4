/* Loads saved runs into a list, in the order of their files. The runs share the values in which
 * their results and devices are equal, so those must not be changed. */
#pragma once

#include "record/paths.h"
#include "record/run.h"

/* This limits the text of all the runs of one list. */
#define LOAD_MAX_BYTES ((size_t)4 << 30)

/* Appends the runs of a file or a pipe. If any part of it cannot be read, the error is
 * STATUS_USAGE, its text starts with the path, and the other runs are still appended. */
MUST_CHECK status load_file(const char *path, run_list *runs);
/* Does the same for the contents of a file. */
MUST_CHECK status load_text(const char *text, size_t length, run_list *runs);

/* Appends the runs of all the files that path_list_expand finds. What cannot be read becomes the
 * findings of one more, incomplete run. `notify` is told of that, and of the files that are passed
 * over. It is a usage error if no run can be read. */
MUST_CHECK status load_paths(const json_t *paths, void (*notify)(const char *format, ...),
                             run_list *runs);
