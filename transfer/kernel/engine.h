/* The interface through which one vendor's devices run the copy kernels. */
#pragma once

#include "measure/benchmark.h"
#include "thread/pool.h"
#include "transfer/element.h"

/* The benchmark owns the memory and the thread pool. */
typedef struct kernel_job {
    bool tuned; /* elements have 16 bytes, and `in` and `out` are unused */
    element_type in, out;
    void *from, *to;
    uint64_t count; /* elements */
    void *scratch;  /* twice the size of the cache; only a cold case has it */
    size_t scratch_bytes;

    thread_pool *workers; /* on the CPU */
    void *function;       /* on a GPU */
    /* These configure a GPU's launch. The engine chooses any that is 0. */
    unsigned threads, blocks;
} kernel_job;

typedef struct kernel_engine {
    /* This is called after the input has been filled, and may run the job. */
    status (*prepare)(trial *subject, kernel_job *job);
    status (*run)(trial *subject, const kernel_job *job, int64_t iterations);
    /* Fills the cache with dirty lines by writing to the scratch memory. The timed kernel has to
     * write those lines back. That makes up for the last part of its own output, which is still in
     * the cache when the timer stops. */
    status (*flush)(trial *subject, const kernel_job *job);
} kernel_engine;

extern const kernel_engine cpu_kernel_engine;
