/* Turns the totals of `gemm --model` into results that `versus` can treat like any other. */
#pragma once

#include "record/run.h"

/* Returns a new result, whose rate is in tokens a second, for a row of the run's table KEY_MODEL.
 * Returns NULL if the row has no total, or if a product behind it has no rate. */
result *whole_model_result(const run *record, const json_t *row);
