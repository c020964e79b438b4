/* A side holds what the client or the server needs for one case: the buffer on its device, the
 * transport and, if the buffer is staged, a pool. Staging copies the buffer block by block through
 * the slots of that pool, which is host memory that is registered with UCX. Only one thread uses a
 * side, and it must be attached to the device.
 *
 * Block numbers keep rising from one iteration to the next, and block N uses slot N modulo the
 * number of slots. To have the server stage block N, the client writes N's tag into `requested`.
 * The server answers by writing the same tag into `completed`. A tag is one byte, so it can never
 * be seen half written. */
#pragma once

#include "device/device.h"
#include "transfer/remote/transport.h"

#include <stdatomic.h>

enum { SIDE_SLOTS = 4 };

/* These signals lie at the start of a pool. */
typedef struct side_signals {
    atomic_uchar requested[SIDE_SLOTS];
    _Alignas(128) atomic_uchar completed[SIDE_SLOTS];
} side_signals;

/* The client and the server use the same configuration. */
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
    void *own_buffer, *own_pool; /* set if the device allocated them, and not UCX */
} side;

/* Allocates the memory, and fills a source with the data or a destination with poison. `self` must
 * start zeroed, and must be closed even after an error. */
MUST_CHECK status side_open(side *self, side_config config, stream *queue, bool is_server,
                            bool loopback);
MUST_CHECK status side_close(side *self);

/* These are for the destination. The first overwrites all that has arrived with poison, and the
 * second checks that all the data has arrived. */
MUST_CHECK status side_poison(side *self);
MUST_CHECK status side_check(side *self);
/* Copies a block from a source's buffer to its slot, or from its slot to a destination's buffer. */
MUST_CHECK status side_stage(side *self, uint64_t number);

size_t side_block_count(const side_config *self);
size_t side_slot_count(const side_config *self);
size_t side_block_bytes(const side_config *self, uint64_t number); /* the last may be short */
/* Returns a block's offset in the registered memory: in the pool if `staged`, and otherwise in the
 * buffer. */
size_t side_block_offset(const side_config *self, bool staged, uint64_t number);
unsigned char side_block_tag(const side_config *self, uint64_t number);
