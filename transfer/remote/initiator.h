/* The client's loop over blocks: it keeps the transport busy while either side stages. */
#pragma once

#include "transfer/remote/side.h"

typedef struct initiator {
    side *local; /* connected */
    bool remote_is_staged;

    /* These start zeroed. */
    uint64_t next;                                              /* block's number */
    unsigned char requested[SIDE_SLOTS], completed[SIDE_SLOTS]; /* copies of the server's signals */
} initiator;

/* Moves the whole buffer `times` times, and returns when the last byte is in the destination's
 * buffer. It gives up when the run is stopped, or nothing has moved for a long time. */
MUST_CHECK status initiator_run(initiator *self, uint64_t times);
