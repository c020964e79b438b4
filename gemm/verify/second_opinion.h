/* After a wrong result, finds out whether the library's algorithm or the device is at fault. */
#pragma once

#include "gemm/workload.h"

/* Returns whether the error follows the algorithm in use. If it does, the algorithm is dropped, and
 * is described under `wrong_algorithm` in the details of `notes`. This overwrites the workload's
 * operands. */
bool second_opinion_drops_algorithm(workload *product, result *notes);
/* Takes the outcome of a trial's verification, and returns it with its error text unchanged. If it
 * is STATUS_WRONG and the algorithm turns out to be at fault, the trial is told to start again
 * without that algorithm. */
MUST_CHECK status second_opinion(trial *measured, workload *product, status outcome);
