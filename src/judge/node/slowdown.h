/* Judges the stretches in which a burn was slow, against its own fastest stretch, its siblings at
 * the same time, and its model. It also judges how fast a pulsed burn's GPU came back from idle. */
#pragma once

#include "judge/node/speed.h"

/* Adds a finding for each slow stretch that is a fault, with its time and its cause. `results` were
 * measured at the same time, and need not have ended or be in the run. */
void slowdown_judge(run *record, result *const *results, size_t count, const criteria *rules);
