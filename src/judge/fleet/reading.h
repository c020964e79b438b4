/* Reads many saved runs on several threads, and holds only a few of them in memory at a time. */
#pragma once

#include "measure/context.h"
#include "record/load.h"

/* Several threads call this at once, in any order. The run and `file` last only for the call.
 * `file` is valid UTF-8. */
typedef void run_visitor(void *state, const run *record, const char *file);

/* Calls `visit` for each run that the files hold, except for the saved output of commands that only
 * read other runs. What cannot be read becomes a finding of the context's run, and files that hold
 * no results go into its table "passed over". It is a usage error if a named folder has only such
 * files. */
MUST_CHECK status reading_visit(const measure_context *context, const path_list *files,
                                run_visitor *visit, void *state);
