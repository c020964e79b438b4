#include "transfer/disk/cuda/gds.h"

#include "base/alloc.h"
#include "transfer/disk/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NVIDIA_FS "/proc/driver/nvidia-fs"

typedef enum gds_route {
    GDS_DIRECT,  /* the counters show GPUDirect, and nothing else */
    GDS_COMPAT,  /* they show POSIX calls: compatibility mode */
    GDS_UNKNOWN, /* this cuFile has no counters, or their layout is not known */
} gds_route;

typedef struct gds_queue {
    disk_queue base;
    device *gpu;
    size_t alignment;
    int fd;
    void *handle;
    char *registered; /* the GPU's memory, once it is registered with cuFile */
    cufile_counts at_start;
    disk_queue *threads;
} gds_queue;

static status gds_enter(void *context) {
    device *gpu = ((gds_queue *)context)->gpu;
    return gpu->ops->attach(gpu);
}

/* cuFile takes the direct route only if it is given the very address that was registered, so the
 * block is named by an offset from that. */
static status gds_move(void *context, disk_piece *piece) {
    const gds_queue *self = context;
    const char *call = piece->request->write ? "cuFileWrite" : "cuFileRead";
    size_t bytes = piece->bytes - piece->done;
    off_t in_file = disk_piece_offset(piece),
          in_memory = disk_piece_memory(piece) - self->registered;
    ssize_t moved = piece->request->write
                        ? cufile.write(self->handle, self->registered, bytes, in_file, in_memory)
                        : cufile.read(self->handle, self->registered, bytes, in_file, in_memory);
    if (moved < -1)
        return cufile_check((cufile_error){.code = (int)-moved}, call);
    status outcome = disk_piece_advance(piece, moved < 0 ? -errno : moved, self->alignment);
    return outcome == STATUS_OK ? outcome : fail(outcome, "%s: %s", call, error_text());
}

static status gds_submit(disk_queue *queue, disk_request *request) {
    disk_queue *threads = ((gds_queue *)queue)->threads;
    return threads->submit(threads, request);
}

static status gds_await(disk_queue *queue, const disk_request *request) {
    disk_queue *threads = ((gds_queue *)queue)->threads;
    return threads->await(threads, request);
}

/* Frees the queue and all that it holds. An earlier error in `outcome` takes precedence. */
static status gds_destroy(gds_queue *self, status outcome) {
    status_keeper keeper = {0};
    status_keep(&keeper, outcome);
    if (self->threads)
        status_keep(&keeper, self->threads->close(self->threads));
    if (self->registered)
        status_keep(&keeper, cufile_check(cufile.buffer_deregister(self->registered),
                                          "cuFileBufDeregister"));
    if (self->handle)
        cufile.handle_deregister(self->handle);
    if (self->fd >= 0 && close(self->fd) != 0)
        status_keep(&keeper, fail(STATUS_FAILED, "closing the file: %s", strerror(errno)));
    status_keep(&keeper, cufile_release());
    free(self);
    return status_kept(&keeper);
}

static status gds_close(disk_queue *queue) {
    return gds_destroy((gds_queue *)queue, STATUS_OK);
}

/* cuFile refuses a descriptor with unusual flags, such as O_TMPFILE, so the file is opened again
 * through /proc with plain ones. If that fails, the original descriptor is tried. */
static status register_file(gds_queue *self, const disk_file *file) {
    char *path = xformat("/proc/self/fd/%d", file->fd);
    self->fd = open(path, O_RDWR | O_CLOEXEC | (file->backing == DISK_DIRECT ? O_DIRECT : 0));
    free(path);
    cufile_descriptor descriptor = {.type = CUFILE_HANDLE_IS_FD,
                                    .handle.fd = self->fd >= 0 ? self->fd : file->fd};
    void *handle = NULL;
    status outcome =
        cufile_check(cufile.handle_register(&handle, &descriptor), "cuFileHandleRegister");
    self->handle = outcome == STATUS_OK ? handle : NULL;
    return outcome;
}

static status gds_open(const disk_file *file, device *gpu, void *memory, size_t bytes,
                       disk_queue **opened) {
    status outcome = cufile_acquire();
    if (outcome != STATUS_OK)
        return outcome;
    gds_queue *self = xmalloc(sizeof *self);
    *self = (gds_queue){
        .base = {gds_submit, gds_await, gds_close}, .gpu = gpu, .alignment = file->alignment};
    outcome = register_file(self, file);
    if (outcome == STATUS_OK)
        outcome = cufile_check(cufile.buffer_register(memory, bytes, 0), "cuFileBufRegister");
    if (outcome == STATUS_OK) {
        self->registered = memory;
        outcome = cufile_count(&self->at_start);
    }
    if (outcome == STATUS_OK)
        outcome = disk_threads_open((disk_calls){gds_enter, gds_move, self}, &self->threads);
    if (outcome != STATUS_OK)
        return gds_destroy(self, outcome);
    *opened = &self->base;
    return STATUS_OK;
}

/* Finds the route of the transfers since the queue was opened. cuFile counts for the whole process,
 * so the answer is also GDS_COMPAT if another GPU ran in compatibility mode at the same time. */
static status read_route(disk_queue *queue, gds_route *route) {
    const cufile_counts *before = &((gds_queue *)queue)->at_start;
    cufile_counts now;
    status outcome = cufile_count(&now);
    if (outcome != STATUS_OK)
        return outcome;
    if (now.posix != before->posix)
        *route = GDS_COMPAT;
    else
        *route = now.nvfs + now.p2p > before->nvfs + before->p2p ? GDS_DIRECT : GDS_UNKNOWN;
    return STATUS_OK;
}

static status gds_require_direct(disk_queue *queue) {
    gds_route route = GDS_UNKNOWN;
    status outcome = read_route(queue, &route);
    if (outcome == STATUS_OK && route == GDS_COMPAT)
        return fail(STATUS_UNSUPPORTED, "cuFile is in compatibility mode");
    if (outcome == STATUS_OK && route == GDS_UNKNOWN && access(NVIDIA_FS, F_OK) != 0)
        return fail(STATUS_UNSUPPORTED, "the nvidia-fs module is not loaded");
    return outcome;
}

static status gds_confirm(disk_queue *queue, result *described, const char **path) {
    gds_route route = GDS_UNKNOWN;
    status outcome = read_route(queue, &route);
    if (outcome != STATUS_OK || route == GDS_DIRECT)
        return outcome;
    if (route == GDS_COMPAT) {
        *path = "cufile-compat";
        result_label(described, "compatibility mode, staged through the host");
        result_warn(described, "cuFile ran in compatibility mode, which is not GPUDirect; "
                               "gdscheck -p shows what the node or the file system lacks");
    } else {
        *path = "cufile";
        result_label(described, "GDS unverified");
        result_warn(described, "the transfers may have gone through the host: this cuFile has no "
                               "counters that gemmbench can read, as 1.15 to 1.20 have");
    }
    return STATUS_OK;
}

/* cuFile would leave cufile.log in the working directory. */
static void gds_configure(void) {
    require_zero(setenv("CUFILE_LOGFILE_PATH", "/dev/null", 0), "setenv");
}

const direct_storage gds_storage = {
    .configure = gds_configure,
    .open = gds_open,
    .require_direct = gds_require_direct,
    .confirm = gds_confirm,
};
