/* The remote benchmark measures one-sided reads and writes of a server's memory.
 *
 * Every case has the parameters `mode`, `op`, `size_bytes`, `block_size`, `src` and `dst`. Its
 * context is a `client` that the server is already serving. The result's `method` is UCX's
 * transport, and its `staged` says which sides went through a pool: "none", "local", "remote" or
 * "both". */
#pragma once

#include "measure/benchmark.h"

#define SETTING_BUFFER_POOL "buffer_pool" /* a flag: stage the data through registered pools */

extern const benchmark remote_benchmark;

/* A mode such as "h2d" names the client's memory first and the server's second, with h for the host
 * and d for a GPU. */
bool remote_mode_has_local_gpu(const char *mode);
bool remote_mode_has_remote_gpu(const char *mode);
