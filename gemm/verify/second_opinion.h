/* Tells a library's wrong algorithm from a device that computes wrongly. */
#pragma once

#include "gemm/workload.h"

/* Whether the workload is wrong in a way that follows its algorithm. If so, the algorithm is
 * dropped, and described in the `wrong_algorithm` of `notes`. It overwrites the workload's
 * operands. */
bool second_opinion_drops_algorithm(workload *product, result *notes);
/* Takes the outcome of a trial's verification, and returns it with its description. If it is
 * STATUS_WRONG and the algorithm is dropped, the trial is told to start again. */
MUST_CHECK status second_opinion(trial *measured, workload *product, status outcome);
