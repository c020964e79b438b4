/* Sets the saved runs of two sides beside each other, case by case. It judges neither. */
#pragma once

#include "measure/context.h"

/* Each path is a file or a folder. This fills the tables of record/versus.h and the summary of the
 * context's run. The run is incomplete only if no case is on both sides. */
MUST_CHECK status versus_compare(const measure_context *context, const char *a_path,
                                 const char *b_path);
