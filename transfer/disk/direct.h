/* Direct storage: a vendor's way to move data between a file and a GPU's memory without passing
 * through the host's. */
#pragma once

#include "device/device.h"
#include "record/result.h"
#include "transfer/disk/queue.h"

typedef struct direct_storage {
    /* Sets the environment for its library, before any other thread runs. */
    void (*configure)(void);
    /* The calling thread is attached to `gpu`. Requests lie within `memory`, which is the GPU's. */
    status (*open)(const disk_file *file, device *gpu, void *memory, size_t bytes,
                   disk_queue **opened);
    /* A library may report success even when it goes through the host. After a first transfer, this
     * is STATUS_UNSUPPORTED, with the cause, if it has done so or must have. */
    status (*require_direct)(disk_queue *queue);
    /* After all the transfers. Unless they are known to have been direct, it says so in the result
     * and sets *path to the name of the way that they took. */
    status (*confirm)(disk_queue *queue, result *described, const char **path);
} direct_storage;

/* NULL for a vendor that has none. */
const direct_storage *direct_storage_of(vendor_id owner);
const optional_library *direct_storage_library(vendor_id owner);
/* Calls each vendor's `configure`. */
void direct_storage_configure(void);
