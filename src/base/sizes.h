/* Arithmetic on counts. */
#pragma once

#include <stddef.h>

enum { CACHE_LINE = 64 }; /* in bytes, on the CPU */

static inline size_t size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t size_divide_up(size_t count, size_t unit) {
    return count / unit + (count % unit != 0);
}

static inline size_t size_round_up(size_t count, size_t unit) {
    return size_divide_up(count, unit) * unit;
}
