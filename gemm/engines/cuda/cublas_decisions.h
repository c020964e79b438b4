/* Remembers decisions about algorithms from one case to the next: which one all GPUs of a model
 * use, and which ones a GPU must not use again. Any thread may call these functions. */
#pragma once

#include "device/device.h"

#include <cublasLt.h>

/* Proposes a place in the heuristic's list for the case that `key` describes. Returns the first
 * place that was ever proposed for that key. */
int cublas_decisions_agree(const char *key, int proposed);

void cublas_decisions_drop(const device *gpu, const cublasLtMatmulAlgo_t *algorithm);
bool cublas_decisions_is_dropped(const device *gpu, const cublasLtMatmulAlgo_t *algorithm);
