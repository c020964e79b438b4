/* The disk benchmark moves batches of blocks between a file and a device, as an inference server
 * does when it offloads its KV cache.
 *
 * Every case has the parameters `src` and `dst` (one is "disk", the other "host" or a GPU's id),
 * `size_bytes` (of a batch), `block_bytes`, `num_blocks` and `blocks_per_batch`. It has `method` if
 * the user chose an I/O path. The result's `method` is the path that was taken, and its `medium` is
 * "disk", "cache" or "memory". */
#pragma once

#include "measure/benchmark.h"

#define DISK_END "disk"

/* The folder in which the file is made. */
#define SETTING_DIR "dir"
/* How many pinned blocks a GPU's data passes through without direct storage. */
#define SETTING_BOUNCE_BLOCKS "bounce_blocks"

extern const benchmark disk_benchmark;
