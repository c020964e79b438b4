/* GEMM by cuBLASLt. */
#pragma once

#include "gemm/engines/engine.h"

extern const engine cublas_engine;
