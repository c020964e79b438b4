/* One end of a copy: a GPU's memory, or the host's memory near that GPU. Each call may attach the
 * thread to the GPU, and leaves it so. */
#pragma once

#include "transfer/pattern/pattern.h"

typedef enum place_kind { PLACE_DEVICE, PLACE_PINNED, PLACE_PAGEABLE } place_kind;

typedef struct place {
    place_kind kind;
    stream *queue; /* of the GPU; borrowed */
} place;

/* "host", or the GPU's id. */
const char *place_name(place self);
MUST_CHECK status place_check_room(place self, double bytes);
MUST_CHECK status place_allocate(place self, size_t bytes, void **memory);
MUST_CHECK status place_release(place self, void *memory); /* NULL is fine */
MUST_CHECK status place_fill(place self, pattern data, void *memory, size_t bytes);
MUST_CHECK status place_check(place self, pattern data, const void *memory, size_t bytes);
