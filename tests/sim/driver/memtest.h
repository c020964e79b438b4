/* Shortcuts for the memory test's kernel, which moves more bytes than tests can wait for. */
#pragma once

#include "core/memory.h"
#include "kernel/kernel.h"

/* Runs the kernel and returns true if it is the memory test's, and `memory` is a large allocation.
 * `memory` holds its first pointer. */
bool memtest_run_large(const kernel *code, const block *memory, kernel_run *run, void **arguments);
