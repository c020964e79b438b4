/* gemm --search: probes shapes within a time, then measures each winner afresh as an ordinary gemm
 * case, so that the figure is not the luckiest of many. */
#pragma once

#include "cli/session.h"

/* Refuses the options that a search decides for itself. */
MUST_CHECK status search_check_options(const options *given);
/* Searches for each of `cases`, whose shapes are ignored, and ends by `end` on clock_now's scale.
 * The cases of a group search at once, and the groups share the time. */
void search_measure(session *self, const plan *cases, double end);
