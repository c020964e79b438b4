/* The remote benchmark: one-sided reads and writes of a server's memory.
 *
 * A case's parameters: `mode` (h2d: this host's memory and the server's GPU), `op`, `size_bytes`,
 * `block_size`, `src` and `dst`. The result's `method` is UCX's transport, and its `staged` says
 * which sides went through a pool: "none", "local", "remote" or "both". Its context is a client
 * whose turn has come. */
#pragma once

#include "measure/benchmark.h"

#define SETTING_BUFFER_POOL "buffer_pool" /* a flag: stage the data through registered pools */

extern const benchmark remote_benchmark;

/* A mode such as "h2d" names the client's memory first and the server's second, with h for the host
 * and d for a GPU. */
bool remote_mode_has_local_gpu(const char *mode);
bool remote_mode_has_remote_gpu(const char *mode);
