/* Loads the runs that serve as a baseline. A run may be saved over its own baseline. It then keeps
 * that baseline inside its file, so that a run which fails or is killed does not destroy it. */
#pragma once

#include "record/run.h"

/* Fills an empty list from the file. If its run did not pass and kept a baseline, that baseline is
 * loaded in its place. It is a usage error if no result has a rate. */
MUST_CHECK status baseline_load(const char *path, run_list *runs);
/* Keeps the baseline in the record's details. A large bundle is a usage error. */
MUST_CHECK status baseline_keep(const run_list *runs, run *record);
