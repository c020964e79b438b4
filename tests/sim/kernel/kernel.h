/* Between the driver's stand-in, in C, and the kernels that are compiled for the host, in C++. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { KERNEL_MAX_ARGUMENTS = 16 };

/* The geometry of a launch, and what its threads did. */
typedef struct kernel_run {
    unsigned grid[3], block[3];
    uint64_t nanoseconds; /* the timer at the start */
    uint64_t watched;     /* the longest that a thread watched it */
    uint64_t streamed;    /* bytes */
    /* If the GPU's memory is faulty, this does each streaming load and store. */
    void (*faulty_access)(void *faults, void *address, void *value, bool is_store);
    void *faults;
} kernel_run;

typedef struct kernel {
    const char *name;
    size_t argument_count, argument_sizes[KERNEL_MAX_ARGUMENTS];
    void (*run)(kernel_run *launch, void *const *arguments);
    struct kernel *next;
} kernel;

/* At load time. The driver keeps the pointer. */
void kernel_register(kernel *self);
void kernel_misaligned(void) __attribute__((noreturn));

#ifdef __cplusplus
}
#endif
