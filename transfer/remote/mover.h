/* The client's loop over blocks: it keeps the transport busy while either side stages. */
#pragma once

#include "transfer/remote/side.h"

typedef struct mover {
    side *near; /* connected */
    bool far_is_staged;

    /* These start zeroed. */
    uint64_t next;                                       /* block's number */
    unsigned char asked[SIDE_SLOTS], served[SIDE_SLOTS]; /* copies of the server's signals */
} mover;

/* Moves the whole buffer `times` times, and returns when the last byte is in the destination's
 * buffer. It gives up when the run is stopped, or nothing has moved for a long time. */
MUST_CHECK status mover_run(mover *self, uint64_t times);
