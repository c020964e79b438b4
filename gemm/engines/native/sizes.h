/* Arithmetic on the sizes of blocks. */
#pragma once

#include "base/sizes.h"

enum { CACHE_LINE = 64 };

typedef struct span {
    size_t first, end;
} span;

/* The size, at most `most`, that covers `total` in the fewest and most even parts. */
static inline size_t size_even(size_t total, size_t most) {
    return size_divide_up(total, size_divide_up(total, most));
}
