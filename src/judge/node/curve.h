/* Judges a sweep of collectives. The time of a small operation is nearly all latency, so its
 * bandwidth is tiny and unsteady on any machine. Each operation is therefore judged by its largest
 * size, unless a limit names another. */
#pragma once

#include "judge/node/criteria.h"

/* Reads the limits that are for collectives, and the baseline. A path may be NULL, and `min_gbs`
 * NaN. Every error is a usage error. */
MUST_CHECK status curve_read_criteria(const char *limits_path, const char *baseline_path,
                                      double min_gbs, acceptance_criteria *self);
/* The run's results must all be collectives, with those of one operation together. */
void curve_judge(run *record, const criteria *rules);
