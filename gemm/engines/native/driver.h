/* The blocked, threaded product around a microkernel. A driver owns its threads and pack buffers,
 * and is used by the thread that created it. */
#pragma once

#include "gemm/engines/native/blocking.h"

typedef struct driver driver;

/* What driver_create allocates. */
size_t driver_bytes(const blocking *blocks);
MUST_CHECK status driver_create(const gemm_call *call, const kernel *micro, const blocking *blocks,
                                driver **created);
/* Packs afresh every time. */
void driver_multiply(driver *self, const void *a, const void *b, void *c);
MUST_CHECK status driver_destroy(driver *self);
