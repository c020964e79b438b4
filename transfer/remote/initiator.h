/* The initiator is the client's end of the one-sided transfers. It issues the reads or writes block
 * by block, and keeps the transport busy while either side stages other blocks. */
#pragma once

#include "transfer/remote/side.h"

typedef struct initiator {
    side *local; /* must be connected already */
    bool remote_is_staged;

    /* These start zeroed. */
    uint64_t next;                                              /* the number of the next block */
    unsigned char requested[SIDE_SLOTS], completed[SIDE_SLOTS]; /* copies of the server's signals */
} initiator;

/* Moves the whole buffer `times` times, and returns when the last byte is in the destination's
 * buffer. It fails if the run is stopped, or if nothing has moved for a long time. */
MUST_CHECK status initiator_run(initiator *self, uint64_t times);
