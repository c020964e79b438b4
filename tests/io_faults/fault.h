/* IO_FAULT names the one fault to plant. IO_FAULT_AFTER spares that many of the calls it
 * concerns. */
#pragma once

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* What "slow" faults add to a call. */
#define DELAY_MICROSECONDS 30000

#define REAL(call) ((__typeof__(call) *)dlsym(RTLD_NEXT, #call))

static inline bool strikes(const char *fault) {
    static atomic_long calls;
    const char *planted = getenv("IO_FAULT"), *spared = getenv("IO_FAULT_AFTER");
    return planted && strcmp(planted, fault) == 0 &&
           calls++ >= (spared ? strtol(spared, NULL, 10) : 0);
}
