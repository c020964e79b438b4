/* A location is where one end of a copy lies: in a GPU's memory, or in host memory near that GPU.
 * Any of these functions may attach the thread to the GPU and leave it attached. */
#pragma once

#include "transfer/pattern/pattern.h"

typedef enum location_kind { LOCATION_DEVICE, LOCATION_PINNED, LOCATION_PAGEABLE } location_kind;

typedef struct location {
    location_kind kind;
    stream *queue; /* the GPU's stream, which the caller owns */
} location;

/* Returns "host" or the GPU's id. */
const char *location_name(location self);
MUST_CHECK status location_attach(location self);
MUST_CHECK status location_check_room(location self, double bytes);
MUST_CHECK status location_allocate(location self, size_t bytes, void **memory);
MUST_CHECK status location_release(location self, void *memory); /* NULL is fine */
MUST_CHECK status location_fill(location self, pattern data, void *memory, size_t bytes);
MUST_CHECK status location_check(location self, pattern data, const void *memory, size_t bytes);
