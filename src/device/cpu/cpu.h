/* Implements the device operations for the host's CPU and memory. */
#pragma once

#include "device/device.h"

/* Allocations of this size or more are aligned to it, and ask for huge pages. */
#define CPU_HUGE_PAGE ((size_t)2 << 20)

/* Returns the CPU device, which is created on first use. Its `units` is the default number of
 * threads. The memory that it allocates has not been touched yet. */
device *cpu_device(void);
