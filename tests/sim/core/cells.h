/* Faults of a GPU's memory cells. They lie at an offset in its physical memory, whichever
 * allocation holds that offset, and act on the streaming loads and stores of any kernel. */
#pragma once

#include "core/memory.h"

typedef struct cell_faults {
    gpu *owner;
    uint64_t offset;
    int stuck_bit, aliased_bit, flipped_bit; /* -1 for none */
    bool stuck_at_one;
} cell_faults;

/* Reads a GPU's present faults, and returns whether it has any. */
bool cell_faults_read(cell_faults *self, gpu *owner);
/* Does a load or a store of the 16 bytes that a block's data has at `address`. */
void cell_faults_access(void *faults, void *address, void *value, bool is_store);
