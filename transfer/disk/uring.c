#include "transfer/disk/queue.h"

#include "base/alloc.h"
#include "thread/watchdog.h"

#include <errno.h>
#include <liburing.h>
#include <stdlib.h>
#include <string.h>

#define DEPTH 256

typedef struct uring_queue {
    disk_queue base;
    struct io_uring ring;
    const disk_file *file;
    bool registered; /* the kernel keeps the memory pinned */
    disk_backlog backlog;
    disk_piece pieces[DEPTH], *unused[DEPTH];
    size_t unused_count;
    int in_flight;
} uring_queue;

/* The ring has an entry for every piece, so one is always free. */
static void prepare(uring_queue *self, disk_piece *piece) {
    struct io_uring_sqe *entry = io_uring_get_sqe(&self->ring);
    require_zero(!entry, "io_uring_get_sqe");
    int plain = piece->request->write ? IORING_OP_WRITE : IORING_OP_READ;
    int fixed = piece->request->write ? IORING_OP_WRITE_FIXED : IORING_OP_READ_FIXED;
    io_uring_prep_rw(self->registered ? fixed : plain, entry, self->file->fd,
                     disk_piece_memory(piece), (unsigned)(piece->bytes - piece->done),
                     (uint64_t)disk_piece_offset(piece));
    io_uring_sqe_set_data(entry, piece);
}

static status issue(uring_queue *self) {
    while (self->unused_count > 0 && disk_backlog_take(&self->backlog, DISK_PIECE_BYTES,
                                                       self->unused[self->unused_count - 1]))
        prepare(self, self->unused[--self->unused_count]);
    int taken = io_uring_submit(&self->ring);
    if (taken > 0)
        self->in_flight += taken;
    /* Entries for which the kernel had no room are submitted by the next call. */
    bool later = self->in_flight > 0 && (taken == -EAGAIN || taken == -EBUSY);
    if (taken < 0 && !later)
        return fail(STATUS_FAILED, "io_uring_submit: %s", strerror(-taken));
    return STATUS_OK;
}

static status next_completion(uring_queue *self, disk_piece **piece, int *moved) {
    struct io_uring_cqe *completion = NULL;
    int error;
    do
        error = io_uring_wait_cqe(&self->ring, &completion);
    while (error == -EINTR);
    if (error)
        return fail(STATUS_FAILED, "io_uring_wait_cqe: %s", strerror(-error));
    *piece = io_uring_cqe_get_data(completion);
    *moved = completion->res;
    io_uring_cqe_seen(&self->ring, completion);
    self->in_flight--;
    watchdog_beat();
    return STATUS_OK;
}

static status complete_one(uring_queue *self) {
    disk_piece *piece = NULL;
    int moved = 0;
    status outcome = next_completion(self, &piece, &moved);
    if (outcome == STATUS_OK)
        outcome = disk_piece_advance(piece, moved, self->file->alignment);
    if (outcome != STATUS_OK)
        return outcome;
    if (piece->done < piece->bytes) {
        prepare(self, piece);
    } else {
        piece->request->finished += piece->bytes;
        self->unused[self->unused_count++] = piece;
    }
    return self->backlog.first || io_uring_sq_ready(&self->ring) ? issue(self) : STATUS_OK;
}

static status uring_submit(disk_queue *queue, disk_request *request) {
    uring_queue *self = (uring_queue *)queue;
    disk_backlog_add(&self->backlog, request);
    return issue(self);
}

static status uring_await(disk_queue *queue, const disk_request *request) {
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && request->finished < request->bytes)
        outcome = complete_one((uring_queue *)queue);
    return outcome;
}

static status uring_close(disk_queue *queue) {
    uring_queue *self = (uring_queue *)queue;
    status outcome = STATUS_OK;
    disk_piece *piece;
    for (int moved; outcome == STATUS_OK && self->in_flight > 0;)
        outcome = next_completion(self, &piece, &moved);
    io_uring_queue_exit(&self->ring);
    free(self);
    return outcome;
}

status disk_uring_open(const disk_file *file, void *memory, size_t bytes, disk_queue **opened) {
    uring_queue *self = xcalloc(1, sizeof *self);
    struct io_uring_params granted = {0};
    int error = io_uring_queue_init_params(DEPTH, &self->ring, &granted);
    /* This feature came with the read and write operations, in Linux 5.6. */
    if (!error && !(granted.features & IORING_FEAT_RW_CUR_POS)) {
        io_uring_queue_exit(&self->ring);
        error = -ENOSYS;
    }
    if (error) {
        free(self);
        return fail(STATUS_UNSUPPORTED, "io_uring is not available: %s", strerror(-error));
    }
    self->base = (disk_queue){uring_submit, uring_await, uring_close};
    self->file = file;
    /* The kernel refuses to register more than 1 GiB, or more than the limit on locked memory. Each
     * transfer then pins its own pages. */
    self->registered =
        io_uring_register_buffers(&self->ring, &(struct iovec){memory, bytes}, 1) == 0;
    for (; self->unused_count < DEPTH; self->unused_count++)
        self->unused[self->unused_count] = &self->pieces[self->unused_count];
    *opened = &self->base;
    return STATUS_OK;
}
