/* Decides whether the GPU or the library is at fault when one of the library's algorithms gave
 * wrong results on a GPU and another gave right ones. */
#pragma once

#include "record/run.h"

/* Tells whether the GPU had to do without an algorithm that failed to launch or was wrong. */
bool algorithm_was_left_out(const result *measured);
/* Tells whether two results came from the same algorithm, or from engines that have only one. */
bool algorithm_is_same(const result *one, const result *other);
/* Judges those of the new `results` that have a `wrong_algorithm`, whether or not the run holds
 * them yet. If a sibling, among them or in the run, has verified the same algorithm on the same
 * case, the GPU is wrong. Otherwise the library is suspect, which is a warning. */
void algorithm_judge(run *record, result *const *results, size_t count);
