/* Measures a GPU's rate over ten products after a rest, which is how most published figures are
 * taken. A longer run reaches the power cap, and gives a lower rate. */
#pragma once

#include "gemm/workload.h"

/* Adds the metric `rested` to a trial whose samples have been taken, and verifies the output. It
 * does nothing on a CPU, or if the products are too short or too long for the two rates to differ.
 * `idle_since` is the value of clock_now when the GPU became idle. */
MUST_CHECK status rested_measure(trial *measured, workload *product, double idle_since);
