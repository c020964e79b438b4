/* The disk benchmark: batches of blocks between a file and a device, as when an inference server
 * offloads its cache of keys and values.
 *
 * A case's parameters: `src` and `dst` (one is "disk", the other "host" or a GPU's id),
 * `size_bytes` (of a batch), `block_bytes`, `num_blocks`, `blocks_per_batch`, and `method` if a
 * path is demanded. The result's `method` is the path taken, and its `medium` is "disk", "cache" or
 * "memory". */
#pragma once

#include "measure/benchmark.h"

#define DISK_END "disk"

#define SETTING_DIR "dir" /* the folder in which the file is made */
#define SETTING_BOUNCE_BLOCKS                                          \
    "bounce_blocks" /* how many blocks the host's staging buffer holds \
                     */

extern const benchmark disk_benchmark;
