/* The shape of the sweeping kernel's work, which the kernel and its launcher share. A block takes
 * one contiguous tile, in which each thread has this many units in flight. */
#pragma once

enum { MEMTEST_BLOCK_THREADS = 256, MEMTEST_LOADS_IN_FLIGHT = 4 };
