/* Writes the inputs of a batch of collectives, and checks its outputs, on the rank's own device. */
#pragma once

#include "device/device.h"
#include "fabric/collective/operation.h"
#include "fabric/traffic/payload_value.h"

/* One rank's batch in one round. Ranks are those of the communicator. */
typedef struct payload {
    collective_batch batch;
    int rank, ranks;
    uint64_t key; /* the same on every rank, and new in each round */
} payload;

enum { SENDER_UNKNOWN = -1, SENDER_SEVERAL = -2 };

/* Writes the inputs, fills the outputs with NaN, and waits for both. */
MUST_CHECK status payload_write(stream *queue, const payload *self);
/* Checks every element of every output. `scratch` is room for a tally in the device's memory. On
 * STATUS_WRONG, `sender` is the rank whose data was wrong, or one of the two values above. A wrong
 * sum does not tell whose term was wrong. */
MUST_CHECK status payload_check(stream *queue, const payload *self, void *scratch, int *sender);
