/* How one vendor's devices run the copy kernels. */
#pragma once

#include "measure/benchmark.h"
#include "thread/pool.h"
#include "transfer/element.h"

/* The benchmark owns the memory and the thread pool. */
typedef struct kernel_job {
    bool tuned; /* 16 bytes an element; the types are not used */
    element_type in, out;
    void *from, *to;
    uint64_t count; /* elements */
    void *scratch;  /* of a cold case: twice the cache */
    size_t scratch_bytes;

    thread_pool *workers; /* on the CPU */
    void *function;       /* on a GPU, which chooses what is 0 of these */
    unsigned threads, blocks;
} kernel_job;

typedef struct kernel_engine {
    /* With the input filled. It may run the job. */
    status (*prepare)(trial *subject, kernel_job *job);
    status (*run)(trial *subject, const kernel_job *job, int64_t iterations);
    /* Fills the cache with written scratch. The timed kernel must write that back, which makes up
     * for the end of its own output, left in the cache when the timer stops. */
    status (*flush)(trial *subject, const kernel_job *job);
} kernel_engine;

extern const kernel_engine cpu_kernel_engine;
