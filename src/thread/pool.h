/* Threads that do one job together. Its creator owns a pool, and is the only one to run it. The
 * threads stay within the creator's affinity mask, and sleep soon after a job ends. The creator is
 * thread 0, and keeps its mask. */
#pragma once

#include "base/status.h"

#include <stddef.h>

typedef struct thread_pool thread_pool;
typedef void pool_job(void *argument, int thread_index, int thread_count);

MUST_CHECK status pool_create(int thread_count, thread_pool **created);
int pool_size(const thread_pool *self);
/* Returns when every thread has finished. */
void pool_run(thread_pool *self, pool_job *job, void *argument);
/* Within a job: waits for all threads. */
void pool_barrier(thread_pool *self);
void pool_destroy(thread_pool *self); /* NULL is fine */

/* Where part `index` of `total` things in `parts` near-equal parts starts; index = parts gives
 * `total`. */
static inline size_t share_start(size_t total, int index, int parts) {
    size_t each = total / (size_t)parts, extra = total % (size_t)parts, at = (size_t)index;
    return at * each + (at < extra ? at : extra);
}
