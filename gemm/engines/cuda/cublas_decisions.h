/* What this process remembers of algorithms from one case to the next: which one the GPUs of a
 * model have agreed on, and which ones a GPU must not use again. Any thread may call these. */
#pragma once

#include "device/device.h"

#include <cublasLt.h>

/* The first place that is proposed for a key is the answer to every later proposal. */
int cublas_decisions_agree(const char *key, int proposed);

void cublas_decisions_drop(const device *gpu, const cublasLtMatmulAlgo_t *algorithm);
bool cublas_decisions_is_dropped(const device *gpu, const cublasLtMatmulAlgo_t *algorithm);
