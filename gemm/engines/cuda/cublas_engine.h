/* The engine that multiplies on NVIDIA GPUs with cuBLASLt. */
#pragma once

#include "gemm/engines/engine.h"

extern const engine cublas_engine;
