/* The copy kernels on a GPU. */
#pragma once

#include "transfer/kernel/engine.h"

extern const kernel_engine cuda_kernel_engine;
