/* Lays out the evidence for returning one device: who it is, what went wrong and when, the command
 * that repeats that, its health counters, and its rates beside those of its siblings. */
#pragma once

#include "record/run.h"
#include "report/layout/page.h"

/* Tells whether the runs are excerpts (see record/excerpt.h) of one and the same device. A run that
 * only lists unreadable files may be among them. */
bool evidence_is_of_one_device(const run *const *runs, size_t count);
void evidence_draw(page *target, const run *const *runs, size_t count);
