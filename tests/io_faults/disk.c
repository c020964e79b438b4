/* Faults of a disk and its file system. Only files without a name are touched. */
#undef _FORTIFY_SOURCE
#include "fault.h"

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SECTOR 4096
#define HUGE_PAGE (2 << 20)

static int refuse(int error) {
    errno = error;
    return -1;
}

static bool is_unnamed(int fd) {
    struct stat about;
    return fstat(fd, &about) == 0 && S_ISREG(about.st_mode) && about.st_nlink == 0;
}

static size_t shorten(size_t bytes) {
    return bytes >= 2 * SECTOR && strikes("short") ? bytes / 2 / SECTOR * SECTOR : bytes;
}

int open(const char *path, int flags, ...) {
    bool unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    va_list rest;
    va_start(rest, flags);
    mode_t mode = unnamed || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (unnamed && strikes("no_tmpfile"))
        return refuse(EOPNOTSUPP);
    return unnamed && strikes("read_only") ? refuse(EROFS) : REAL(open)(path, flags, mode);
}

int fcntl(int fd, int command, ...) {
    va_list rest;
    va_start(rest, command);
    long argument = va_arg(rest, long);
    va_end(rest);
    bool direct = command == F_SETFL && argument & O_DIRECT;
    if (direct && strikes("direct_refused"))
        return refuse(EINVAL);
    return direct && strikes("direct_ignored") ? 0 : REAL(fcntl)(fd, command, argument);
}

int fstatfs(int fd, struct statfs *about) {
    int error = REAL(fstatfs)(fd, about);
    if (!error && strikes("full"))
        about->f_bavail = 1;
    return error;
}

int fdatasync(int fd) {
    if (strikes("sync_slow"))
        usleep(DELAY_MICROSECONDS);
    return strikes("sync_error") ? refuse(EIO) : REAL(fdatasync)(fd);
}

ssize_t pread(int fd, void *memory, size_t bytes, off_t offset) {
    if (!is_unnamed(fd))
        return REAL(pread)(fd, memory, bytes, offset);
    if (strikes("read_error"))
        return refuse(EIO);
    if (strikes("read_end"))
        return 0;
    if (strikes("read_nothing"))
        return (ssize_t)bytes;
    ssize_t moved = REAL(pread)(fd, memory, shorten(bytes), offset);
    static atomic_bool blipped;
    if (moved > 0 && strikes("read_blip") && !atomic_exchange(&blipped, true))
        ((char *)memory)[moved - 1] ^= 1;
    return moved;
}

ssize_t pwrite(int fd, const void *memory, size_t bytes, off_t offset) {
    if (!is_unnamed(fd))
        return REAL(pwrite)(fd, memory, bytes, offset);
    if (fcntl(fd, F_GETFL, 0) & O_DIRECT && strikes("direct_invalid"))
        return refuse(EINVAL);
    if (bytes >= HUGE_PAGE && (uintptr_t)memory % HUGE_PAGE && strikes("write_unaligned"))
        return refuse(EFAULT);
    if (strikes("write_error"))
        return refuse(ENOSPC);
    return strikes("write_nothing") ? (ssize_t)bytes
                                    : REAL(pwrite)(fd, memory, shorten(bytes), offset);
}

int io_uring_queue_init_params(unsigned entries, struct io_uring *ring,
                               struct io_uring_params *params) {
    return strikes("no_uring") ? -EPERM : REAL(io_uring_queue_init_params)(entries, ring, params);
}

int io_uring_submit(struct io_uring *ring) {
    for (unsigned i = ring->sq.sqe_head; i != ring->sq.sqe_tail; i++) {
        struct io_uring_sqe *entry = &ring->sq.sqes[i & *ring->sq.kring_mask];
        entry->len = (unsigned)shorten(entry->len);
        if (strikes("uring_error"))
            entry->fd = -1;
    }
    return REAL(io_uring_submit)(ring);
}
