#include "cli/output/atomic_file.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static status refuse(const char *path) {
    return fail(STATUS_FAILED, "cannot write %s: %s", path,
                errno ? strerror(errno) : "a write failed");
}

status stream_finish(FILE *out, const char *name) {
    return fflush(out) != 0 || ferror(out) ? refuse(name) : STATUS_OK;
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static char *follow_links(const char *path) {
    enum { MOST_LINKS = 40 };
    char *target = xstrdup(path), link[PATH_MAX];
    ssize_t length;
    for (int i = 0; i < MOST_LINKS && (length = readlink(target, link, sizeof link)) > 0; i++) {
        char *next = xformat("%.*s%.*s", link[0] == '/' ? 0 : folder_length(target), target,
                             (int)length, link);
        free(target);
        target = next;
    }
    return target;
}

static status fill_file(int descriptor, bool durable, const char *path, file_writer *write,
                        void *context) {
    FILE *out = fdopen(descriptor, "w");
    if (!out) {
        status outcome = refuse(path);
        (void)close(descriptor); /* nothing was written */
        return outcome;
    }
    status outcome = write ? write(out, context) : STATUS_OK;
    if (outcome == STATUS_OK)
        outcome = stream_finish(out, path);
    if (outcome == STATUS_OK && write && durable && fsync(descriptor) != 0 && errno != EINVAL)
        outcome = refuse(path);
    return fclose(out) != 0 && outcome == STATUS_OK ? refuse(path) : outcome;
}

/* If `write` is NULL, this only checks that a file can be created there. The temporary name is
 * random, since hosts may share the folder. It is hidden and has no format's extension, so that
 * nothing takes it for a result. */
static status replace(const char *path, const struct stat *old, file_writer *write, void *context) {
    unsigned long long tag;
    if (getrandom(&tag, sizeof tag, 0) != sizeof tag)
        return refuse(path);
    char *target = follow_links(path);
    char *temporary = xformat("%.*s.gemmbench-%016llx.tmp", folder_length(target), target, tag);
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    status outcome = descriptor < 0 ? refuse(path) : STATUS_OK;
    if (descriptor >= 0) {
        if (old)
            (void)fchmod(descriptor, old->st_mode & 0777); /* some file systems have no modes */
        outcome = fill_file(descriptor, true, path, write, context);
        if (outcome == STATUS_OK && write && rename(temporary, target) != 0)
            outcome = refuse(path);
        if ((outcome != STATUS_OK || !write) && unlink(temporary) != 0 && outcome == STATUS_OK)
            outcome = refuse(path);
    }
    free(temporary);
    free(target);
    return outcome;
}

status atomic_file_write(const char *path, file_writer *write, void *context) {
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT ? replace(path, NULL, write, context) : refuse(path);
    errno = EISDIR;
    if (S_ISDIR(old.st_mode) || access(path, W_OK) != 0)
        return refuse(path);
    if (S_ISREG(old.st_mode))
        return replace(path, &old, write, context);
    if (!write)
        return STATUS_OK;
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    return descriptor < 0 ? refuse(path) : fill_file(descriptor, false, path, write, context);
}

status atomic_file_probe(const char *path) {
    return atomic_file_write(path, NULL, NULL);
}

bool atomic_file_is_stream(const char *path) {
    struct stat found;
    return stat(path, &found) == 0 && !S_ISREG(found.st_mode);
}

/* An open descriptor keeps the old contents alive after the rename that replaces them. */
kept_file atomic_file_keep(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return (kept_file){descriptor >= 0 || errno != ENOENT, descriptor};
}

static status write_kept(FILE *out, void *context) {
    const kept_file *kept = context;
    struct stat old;
    bool copied = fstat(kept->descriptor, &old) == 0;
    for (off_t done = 0; copied && done < old.st_size;)
        copied = sendfile(fileno(out), kept->descriptor, &done, (size_t)(old.st_size - done)) > 0;
    if (!copied || futimens(fileno(out), (struct timespec[]){old.st_atim, old.st_mtim}) != 0)
        return fail(STATUS_FAILED, "cannot put back the earlier file: %s", strerror(errno));
    return STATUS_OK;
}

status atomic_file_restore(const char *path, const kept_file *kept) {
    if (kept->existed)
        return atomic_file_write(path, write_kept, (void *)kept);
    char *target = follow_links(path);
    status outcome = unlink(target) == 0 || errno == ENOENT ? STATUS_OK : refuse(path);
    free(target);
    return outcome;
}

void atomic_file_forget(kept_file *kept) {
    if (kept->descriptor >= 0)
        (void)close(kept->descriptor); /* it was only read */
    kept->descriptor = -1;
}
