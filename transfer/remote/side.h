/* One side of a case, on the client or the server: the buffer on its device, the transport, and the
 * registered pool that the buffer passes through if it is staged. One thread, attached to the
 * device, uses it.
 *
 * Blocks are numbered on from one iteration to the next, and block N goes through slot N mod the
 * number of slots. To have the server stage block N, the client writes N's tag into `asked`; the
 * server answers with the same tag in `served`. A tag is one byte, so it cannot arrive torn. */
#pragma once

#include "device/device.h"
#include "transfer/remote/transport.h"

#include <stdatomic.h>

enum { SIDE_SLOTS = 4 };

/* Lies at the start of a pool. */
typedef struct side_signals {
    atomic_uchar requested[SIDE_SLOTS];
    _Alignas(128) atomic_uchar completed[SIDE_SLOTS];
} side_signals;

/* What both sides agree on. */
typedef struct side_config {
    bool write; /* from the client to the server */
    bool pool;  /* stage even a buffer that could be registered */
    size_t bytes, block;
    uint64_t seed;
} side_config;

typedef struct side {
    side_config config;
    stream *stream;
    bool is_server;
    transport *transport;
    char *buffer;
    char *pool;                  /* NULL if the buffer itself is registered */
    void *own_buffer, *own_pool; /* those that came from the device, not from UCX */
} side;

/* Leaves the data in a source, and poison in a destination. `self` starts zeroed, and is closed
 * even after an error. */
MUST_CHECK status side_open(side *self, side_config config, stream *queue, bool is_server,
                            bool loopback);
MUST_CHECK status side_close(side *self);

/* For the destination: overwrites all that has arrived; checks that all has. */
MUST_CHECK status side_poison(side *self);
MUST_CHECK status side_check(side *self);
/* Copies a block from a source's buffer to its slot, or from its slot to a destination's buffer. */
MUST_CHECK status side_stage(side *self, uint64_t number);

size_t side_block_count(const side_config *self);
size_t side_slot_count(const side_config *self);
size_t side_block_bytes(const side_config *self, uint64_t number); /* the last may be short */
/* Where a block lies in the registered region of a side that is, or is not, staged. */
size_t side_block_offset(const side_config *self, bool staged, uint64_t number);
unsigned char side_block_tag(const side_config *self, uint64_t number);
