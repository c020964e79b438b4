/* Small parts from which the orders of a fleet's lists are made. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef int order_function(const void *left, const void *right);

#define ORDER_OF(one, other) (((one) > (other)) - ((one) < (other)))

/* Orders interned texts by address. That is quick, and enough to bring equal texts together. */
static inline int by_address(const char *one, const char *other) {
    return ORDER_OF((uintptr_t)one, (uintptr_t)other);
}

/* Orders the interned dates of places. A date that is not credible comes last. */
static inline int newest_first(const char *one, const char *other) {
    return one == other ? 0 : strcmp(other, one);
}

static inline int first_nonzero(int first, int second) {
    return first ? first : second;
}

/* Does what qsort does, but allows a list that is still NULL. */
static inline void sort(void *items, size_t count, size_t size, order_function *order) {
    if (count > 1)
        qsort(items, count, size, order);
}

/* Returns the index of the first sorted item that does not come before `key`. */
static inline size_t lower_bound(const void *key, const void *items, size_t count, size_t size,
                                 order_function *order) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (order((const char *)items + middle * size, key) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
