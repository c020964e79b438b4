/* The copy benchmark on a GPU. */
#pragma once

#include "transfer/copy/copy.h"

extern const benchmark cuda_copy_benchmark;
