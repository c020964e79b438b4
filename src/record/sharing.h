/* Saves memory when many runs are held, since the runs of a fleet are alike in most values. */
#pragma once

#include "record/run.h"

/* Wherever a device or a result has a value that equals the one at the same place in `model`, it
 * takes the model's. Neither run's devices and results may be changed after that. */
void run_share_values(run *self, const run *model);
