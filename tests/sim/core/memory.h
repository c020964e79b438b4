/* Device and pinned memory. A device address is one that no host can map; its bytes lie in a block
 * of host memory that only the simulation sees. Addresses are never used twice. */
#pragma once

#include "core/object.h"

typedef struct block {
    object header;
    uint64_t address;
    uint64_t physical; /* its offset in its GPU's memory */
    size_t bytes;
    unsigned char *data;
    uint64_t version; /* changes with each write, and no two blocks share one */
    bool registered;  /* pinned memory that the caller owns */
} block;

/* NULL if the host has no room. */
block *memory_allocate(gpu *owner, size_t bytes);
block *memory_allocate_pinned(gpu *owner, size_t bytes);
block *memory_register(gpu *owner, void *host, size_t bytes);
void memory_release(block *self);

bool memory_is_device(uint64_t address);
/* The device or pinned block that holds this address, or NULL. */
block *memory_find(uint64_t address);
/* A block that holds any of these bytes of a GPU's physical memory, or NULL. */
block *memory_find_physical(const gpu *owner, uint64_t physical, size_t bytes);
/* The device block that must hold this whole range. */
block *memory_need(uint64_t address, size_t bytes, const char *call);
/* Likewise, and it must be this GPU's. */
block *memory_need_on(const gpu *owner, uint64_t address, size_t bytes, const char *call);
/* Where the bytes of a device or host range are. */
const void *memory_read(uint64_t address, size_t bytes, const char *call);
void *memory_write(uint64_t address, size_t bytes, const char *call);
/* Catches a kernel that wrote just past the end. */
void memory_check_fence(const block *self, const char *kernel);

/* A number that stays the same for as long as no memory can have been written. */
uint64_t memory_changes(void);
void memory_note_change(void);
