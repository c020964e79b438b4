/* Copies host memory with streaming (non-temporal) stores, which do not read the destination first
 * and so spend the whole of the memory's bandwidth on the copy. */
#pragma once

#include "thread/pool.h"

#include <stdint.h>

/* What this CPU uses, as "AVX streaming stores". */
const char *streaming_name(void);
/* Copies `repeats` times, each thread of the pool on its own part. Any sizes and addresses that do
 * not overlap will do. The stores are visible when it returns. */
void streaming_copy_parallel(thread_pool *workers, void *to, const void *from, size_t bytes,
                             int64_t repeats);
