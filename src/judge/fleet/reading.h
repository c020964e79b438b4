/* Reads many saved runs on several threads, and holds only a few of them in memory at a time. */
#pragma once

#include "measure/context.h"
#include "record/load.h"

/* Several threads call this at once, in any order. The run and `file` last only for the call.
 * `file` is valid UTF-8. */
typedef void run_visitor(void *state, const run *record, const char *file);

/* Calls `visit` for each run that the files hold, except for the saved output of commands that only
 * read other runs. A file that cannot be read becomes a finding of the context's run. */
MUST_CHECK status reading_visit(const measure_context *context, const path_list *files,
                                run_visitor *visit, void *state);
