/* One end of a copy: a GPU's memory, or the host's memory near that GPU. Each call may attach the
 * thread to the GPU, and leaves it so. */
#pragma once

#include "transfer/pattern/pattern.h"

typedef enum location_kind { LOCATION_DEVICE, LOCATION_PINNED, LOCATION_PAGEABLE } location_kind;

typedef struct location {
    location_kind kind;
    stream *queue; /* of the GPU; borrowed */
} location;

/* "host", or the GPU's id. */
const char *location_name(location self);
MUST_CHECK status location_check_room(location self, double bytes);
MUST_CHECK status location_allocate(location self, size_t bytes, void **memory);
MUST_CHECK status location_release(location self, void *memory); /* NULL is fine */
MUST_CHECK status location_fill(location self, pattern data, void *memory, size_t bytes);
MUST_CHECK status location_check(location self, pattern data, const void *memory, size_t bytes);
