#include "transfer/disk/threads.h"

#include "thread/lock.h"
#include "thread/thread.h"
#include "thread/watchdog.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS 16

typedef struct thread_queue {
    disk_queue base;
    disk_calls calls;
    pthread_t threads[THREADS];
    int thread_count;

    pthread_mutex_t lock; /* guards the members below, and the requests' counts */
    pthread_cond_t work_added, piece_ended;
    disk_backlog backlog;
    status_keeper failure;
    bool closing;
} thread_queue;

static status move_piece(const disk_calls *calls, disk_piece *piece) {
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && piece->done < piece->bytes)
        outcome = calls->move(calls->context, piece);
    return outcome;
}

/* Waits for a piece, and returns false when the queue closes. A thread that sees more work wakes
 * one other thread, so that a small request does not wake them all. */
static bool take_piece(thread_queue *self, disk_piece *piece) {
    while (!self->closing && !disk_backlog_take(&self->backlog, DISK_PIECE_BYTES, piece))
        require_zero(pthread_cond_wait(&self->work_added, &self->lock), "pthread_cond_wait");
    if (self->backlog.first)
        require_zero(pthread_cond_signal(&self->work_added), "pthread_cond_signal");
    return !self->closing;
}

static void *serve(void *argument) {
    thread_queue *self = argument;
    status outcome = self->calls.enter ? self->calls.enter(self->calls.context) : STATUS_OK;
    lock_take(&self->lock);
    for (disk_piece piece = {0}; outcome == STATUS_OK && take_piece(self, &piece);) {
        lock_drop(&self->lock);
        outcome = move_piece(&self->calls, &piece);
        lock_take(&self->lock);
        piece.request->finished += piece.done;
        require_zero(pthread_cond_signal(&self->piece_ended), "pthread_cond_signal");
    }
    status_keep(&self->failure, outcome);
    require_zero(pthread_cond_signal(&self->piece_ended), "pthread_cond_signal");
    lock_drop(&self->lock);
    return NULL;
}

static status threads_submit(disk_queue *queue, disk_request *request) {
    thread_queue *self = (thread_queue *)queue;
    lock_take(&self->lock);
    disk_backlog_add(&self->backlog, request);
    lock_drop(&self->lock);
    require_zero(pthread_cond_signal(&self->work_added), "pthread_cond_signal");
    return STATUS_OK;
}

static status threads_await(disk_queue *queue, const disk_request *request) {
    thread_queue *self = (thread_queue *)queue;
    lock_take(&self->lock);
    while (self->failure.first == STATUS_OK && request->finished < request->bytes) {
        require_zero(pthread_cond_wait(&self->piece_ended, &self->lock), "pthread_cond_wait");
        watchdog_beat();
    }
    status outcome = status_kept(&self->failure);
    lock_drop(&self->lock);
    return outcome;
}

static status threads_close(disk_queue *queue) {
    thread_queue *self = (thread_queue *)queue;
    lock_take(&self->lock);
    self->closing = true;
    lock_drop(&self->lock);
    require_zero(pthread_cond_broadcast(&self->work_added), "pthread_cond_broadcast");
    for (int i = 0; i < self->thread_count; i++)
        thread_join(self->threads[i]);
    status outcome = status_kept(&self->failure);
    require_zero(pthread_cond_destroy(&self->piece_ended), "pthread_cond_destroy");
    require_zero(pthread_cond_destroy(&self->work_added), "pthread_cond_destroy");
    require_zero(pthread_mutex_destroy(&self->lock), "pthread_mutex_destroy");
    free(self);
    return outcome;
}

status disk_threads_open(disk_calls calls, disk_queue **opened) {
    thread_queue *self = xcalloc(1, sizeof *self);
    self->base = (disk_queue){threads_submit, threads_await, threads_close};
    self->calls = calls;
    require_zero(pthread_mutex_init(&self->lock, NULL), "pthread_mutex_init");
    require_zero(pthread_cond_init(&self->work_added, NULL), "pthread_cond_init");
    require_zero(pthread_cond_init(&self->piece_ended, NULL), "pthread_cond_init");
    for (; self->thread_count < THREADS; self->thread_count++) {
        status outcome = thread_start(&self->threads[self->thread_count], "the disk", serve, self);
        if (outcome != STATUS_OK) {
            status_keeper failure = {0};
            status_keep(&failure, outcome);
            status_keep(&failure, threads_close(&self->base));
            return status_kept(&failure);
        }
    }
    *opened = &self->base;
    return STATUS_OK;
}

static status posix_move(void *context, disk_piece *piece) {
    const disk_file *file = context;
    size_t bytes = piece->bytes - piece->done;
    ssize_t moved =
        piece->request->write
            ? pwrite(file->fd, disk_piece_memory(piece), bytes, disk_piece_offset(piece))
            : pread(file->fd, disk_piece_memory(piece), bytes, disk_piece_offset(piece));
    return disk_piece_advance(piece, moved < 0 ? -errno : moved, file->alignment);
}

status disk_posix_open(disk_file *file, disk_queue **opened) {
    return disk_threads_open((disk_calls){.move = posix_move, .context = file}, opened);
}

status disk_posix_transfer(disk_file *file, disk_request request) {
    return move_piece(&(disk_calls){.move = posix_move, .context = file},
                      &(disk_piece){.request = &request, .bytes = request.bytes});
}
