/* The benchmark's temporary file. It has no name, so it disappears when the process ends, even by a
 * crash. */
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

/* Creates an empty file, with direct I/O if the file system allows it. If the folder cannot hold a
 * file, that is a usage error. */
MUST_CHECK status disk_file_create(const char *folder, disk_file *created);
/* Reserves the space, or returns STATUS_TOO_LARGE. Then it tries direct I/O, and turns it off if
 * the file system refuses it. */
MUST_CHECK status disk_file_reserve(disk_file *self, double bytes);
/* Detects a file system that accepts O_DIRECT but caches anyway, and updates `backing`. Call it
 * after the first `bytes` of the file have been written. */
void disk_file_detect_cache(disk_file *self, size_t bytes);
/* Returns once all that was written would survive a power cut. */
MUST_CHECK status disk_file_sync(const disk_file *self);
/* Asks that the next reads come from the medium. */
void disk_file_drop_cache(const disk_file *self);
MUST_CHECK status disk_file_close(disk_file *self);
