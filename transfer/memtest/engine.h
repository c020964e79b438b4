/* The interface through which one vendor's devices sweep their memory. */
#pragma once

#include "device/device.h"
#include "transfer/memtest/sweep.h"

typedef struct memtest_engine memtest_engine;

/* A sweeper is an engine that has been opened on a stream. */
typedef struct sweeper {
    const memtest_engine *engine;
    stream *queue;
    int threads; /* on the CPU */

    /* The engine's `open` sets the rest. */
    void *state;
    const char *name;     /* of the code that sweeps */
    uint64_t chunk_bytes; /* the most memory in one allocation */
    /* The tally is collected after this many bytes, which take a fraction of a second. */
    uint64_t batch_bytes;
} sweeper;

struct memtest_engine {
    status (*open)(sweeper *self);
    /* Queues or does a sweep of one span. */
    status (*sweep)(sweeper *self, const memtest_sweep *sweep, memtest_span span);
    /* Waits for the sweeps since the last call, and gives their tally. */
    status (*collect)(sweeper *self, memtest_tally *tally);
    /* This is called even if `open` failed. */
    status (*close)(sweeper *self);
};

extern const memtest_engine cpu_memtest_engine;
