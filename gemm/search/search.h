/* gemm --search: probes shapes within a time, then measures each winner afresh as an ordinary gemm
 * case, so that the figure is not the luckiest of many. */
#pragma once

#include "measure/measure.h"

/* Searches for each of `cases`, whose shapes are ignored, and ends by `end` on clock_now's scale.
 * The cases of a group search at once, and the groups share the time. */
void search_measure(measure_context *context, const plan *cases, double end);
