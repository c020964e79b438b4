/* Sweeps the memory of an NVIDIA GPU. */
#pragma once

#include "transfer/memtest/engine.h"

extern const memtest_engine cuda_memtest_engine;
