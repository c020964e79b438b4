/* Direct storage is a vendor's way to move data between a file and a GPU's memory without passing
 * through host memory. */
#pragma once

#include "device/device.h"
#include "record/result.h"
#include "transfer/disk/queue.h"

typedef struct direct_storage {
    /* Sets the environment variables of the vendor's library. No other thread may be running. */
    void (*configure)(void);
    /* Opens a queue. The calling thread must be attached to `gpu`, and all requests must lie within
     * `memory`, which is on that GPU. */
    status (*open)(const disk_file *file, device *gpu, void *memory, size_t bytes,
                   disk_queue **opened);
    /* A library may report success even when it copies through the host. This is called after a
     * first transfer. It returns STATUS_UNSUPPORTED, with the cause, if that transfer went through
     * the host or cannot have been direct. */
    status (*require_direct)(disk_queue *queue);
    /* This is called after all the transfers. Unless they are known to have been direct, it says so
     * in the result and sets *path to the name of the path that they took. */
    status (*confirm)(disk_queue *queue, result *described, const char **path);
} direct_storage;

/* Returns NULL for a vendor that has no direct storage. */
const direct_storage *direct_storage_of(vendor_id owner);
const optional_library *direct_storage_library(vendor_id owner);
/* Calls each vendor's `configure`. */
void direct_storage_configure(void);
