/* The benchmark's own file. It has no name, so it is gone when the process ends, however it ends.
 */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum disk_backing {
    DISK_DIRECT, /* transfers reach the medium */
    DISK_CACHED, /* they go through a cache of the operating system */
    DISK_MEMORY, /* there is no medium: tmpfs */
} disk_backing;

typedef struct disk_file {
    int fd;
    size_t alignment; /* of every offset, length and address */
    disk_backing backing;
    const char *file_system; /* "ext4", or NULL if it is not a well-known one */
} disk_file;

/* An empty file, with direct I/O if that is granted. A folder that cannot hold one is a usage
 * error. */
MUST_CHECK status disk_file_create(const char *folder, disk_file *created);
/* Claims the space, or gives STATUS_TOO_LARGE. Then tries direct I/O, and drops it if refused. */
MUST_CHECK status disk_file_reserve(disk_file *self, double bytes);
/* After the first `bytes` were written: finds out a file system that accepts O_DIRECT and caches
 * all the same. */
void disk_file_detect_cache(disk_file *self, size_t bytes);
/* Returns once all that was written would survive a power cut. */
MUST_CHECK status disk_file_sync(const disk_file *self);
/* Asks that the next reads come from the medium. */
void disk_file_drop_cache(const disk_file *self);
MUST_CHECK status disk_file_close(disk_file *self);
