/* Copies host memory with streaming (non-temporal) stores, which do not read the destination first
 * and so spend the whole of the memory's bandwidth on the copy. */
#pragma once

#include "thread/pool.h"

#include <stdint.h>

/* Names the instructions that this CPU uses, such as "AVX streaming stores". */
const char *streaming_name(void);
/* Copies `repeats` times, with each thread of the pool working on its own part. The buffers may
 * have any size and alignment, but must not overlap. The stores are visible to all threads when it
 * returns. */
void streaming_copy_parallel(thread_pool *workers, void *to, const void *from, size_t bytes,
                             int64_t repeats);
