#include "transfer/disk/file.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* This is a multiple of the usual sector sizes, and it is what GPUDirect Storage needs. */
#define LEAST_ALIGNMENT 4096
#define PAGES_PROBED 256

static const struct {
    const char *name;
    uint32_t magic;
    disk_backing backing;
} file_systems[] = {
    {"tmpfs", TMPFS_MAGIC, DISK_MEMORY},       {"ramfs", RAMFS_MAGIC, DISK_MEMORY},
    {"zfs", 0x2fc12fc1, DISK_CACHED}, /* it has its own cache, which mincore cannot see */
    {"ext4", EXT4_SUPER_MAGIC, DISK_DIRECT},   {"xfs", XFS_SUPER_MAGIC, DISK_DIRECT},
    {"btrfs", BTRFS_SUPER_MAGIC, DISK_DIRECT}, {"overlay", OVERLAYFS_SUPER_MAGIC, DISK_DIRECT},
    {"nfs", NFS_SUPER_MAGIC, DISK_DIRECT},     {"lustre", 0x0bd00bd0, DISK_DIRECT},
    {"gpfs", 0x47504653, DISK_DIRECT},
};

/* This is for file systems without O_TMPFILE, such as NFS. The file has a name only between the two
 * calls. */
static int open_and_unlink(const char *folder) {
    char *path = xformat("%s/.gemmbench-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC), error = errno;
    if (fd >= 0 && unlink(path) != 0) {
        error = errno;
        close(fd);
        fd = -1;
    }
    free(path);
    errno = error;
    return fd;
}

static int open_unnamed(const char *folder) {
    int fd = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    return fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR) ? open_and_unlink(folder) : fd;
}

static bool set_direct(int fd, bool direct) {
    int flags = fcntl(fd, F_GETFL);
    return flags >= 0 && fcntl(fd, F_SETFL, direct ? flags | O_DIRECT : flags & ~O_DIRECT) == 0;
}

static size_t direct_alignment(int fd) {
#ifdef STATX_DIOALIGN
    struct statx about;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_DIOALIGN, &about) == 0 &&
        about.stx_mask & STATX_DIOALIGN)
        return size_max(about.stx_dio_offset_align, LEAST_ALIGNMENT);
#endif
    (void)fd;
    return LEAST_ALIGNMENT;
}

static void identify_system(disk_file *self) {
    struct statfs about;
    if (fstatfs(self->fd, &about) != 0)
        return;
    for (size_t i = 0; i < COUNT_OF(file_systems); i++)
        if (file_systems[i].magic == (uint32_t)about.f_type) {
            self->file_system = file_systems[i].name;
            self->backing = file_systems[i].backing;
        }
}

static void note_cache(disk_file *self) {
    if (self->backing == DISK_DIRECT)
        self->backing = DISK_CACHED;
}

status disk_file_create(const char *folder, disk_file *created) {
    disk_file self = {.fd = open_unnamed(folder)};
    if (self.fd < 0) {
        bool full = errno == ENOSPC || errno == EDQUOT;
        return fail(full ? STATUS_TOO_LARGE : STATUS_USAGE, "cannot create a file in '%s': %s",
                    folder, strerror(errno));
    }
    identify_system(&self);
    self.alignment = direct_alignment(self.fd);
    if (!set_direct(self.fd, true))
        note_cache(&self);
    *created = self;
    return STATUS_OK;
}

/* Some file systems accept O_DIRECT but then refuse the transfers, so this tries one write. */
static status try_direct(disk_file *self) {
    void *sector = NULL;
    require_zero(posix_memalign(&sector, self->alignment, self->alignment), "posix_memalign");
    memset(sector, 0, self->alignment);
    bool refused = pwrite(self->fd, sector, self->alignment, 0) < 0 && errno == EINVAL;
    free(sector);
    if (!refused)
        return STATUS_OK; /* the next write will report any other error */
    note_cache(self);
    return set_direct(self->fd, false)
               ? STATUS_OK
               : fail(STATUS_FAILED, "cannot turn direct I/O off: %s", strerror(errno));
}

status disk_file_reserve(disk_file *self, double bytes) {
    struct statfs about;
    /* A file system that states no size, such as ramfs, reports no blocks. */
    if (fstatfs(self->fd, &about) == 0 && about.f_blocks > 0) {
        double free_bytes = (double)about.f_bavail * (double)about.f_frsize;
        if (bytes > free_bytes)
            return fail(STATUS_TOO_LARGE, "the pool needs %s of disk space, and %s are free",
                        format_bytes(bytes).text, format_bytes(free_bytes).text);
    }
    if (fallocate(self->fd, 0, 0, (off_t)bytes) != 0 && errno != EOPNOTSUPP && errno != ENOSYS)
        return fail(STATUS_TOO_LARGE, "cannot reserve %s of disk space for the pool: %s",
                    format_bytes(bytes).text, strerror(errno));
    return try_direct(self);
}

void disk_file_detect_cache(disk_file *self, size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), pages = size_min(PAGES_PROBED, bytes / page);
    void *view = mmap(NULL, pages * page, PROT_READ, MAP_SHARED, self->fd, 0);
    if (view == MAP_FAILED)
        return;
    unsigned char resident[PAGES_PROBED];
    if (mincore(view, pages * page, resident) == 0)
        for (size_t i = 0; i < pages; i++)
            if (resident[i] & 1)
                note_cache(self);
    require_zero(munmap(view, pages * page), "munmap");
}

status disk_file_sync(const disk_file *self) {
    return fdatasync(self->fd) == 0 ? STATUS_OK
                                    : fail(STATUS_FAILED, "fdatasync: %s", strerror(errno));
}

void disk_file_drop_cache(const disk_file *self) {
    /* This is only advice, so a failure does not change the data. */
    (void)posix_fadvise(self->fd, 0, 0, POSIX_FADV_DONTNEED);
}

status disk_file_close(disk_file *self) {
    return close(self->fd) == 0 ? STATUS_OK
                                : fail(STATUS_FAILED, "closing the file: %s", strerror(errno));
}
