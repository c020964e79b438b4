/* The host as a device. */
#pragma once

#include "device/device.h"

/* Allocations of this size or more are aligned to it, and ask for huge pages. */
#define CPU_HUGE_PAGE ((size_t)2 << 20)

/* The one CPU device, made on first use. Its `units` is the default number of threads. Its
 * allocations are not touched. */
device *cpu_device(void);
