#include "transfer/disk/buffers.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "device/cpu/cpu.h"
#include "thread/watchdog.h"
#include "transfer/disk/threads.h"

#include <stdlib.h>

#define SCRATCH_BYTES ((size_t)4 << 20)

static size_t buffers_bytes(const disk_buffers *self) {
    return self->blocks * self->stride;
}

static char *device_block(const disk_buffers *self, size_t index) {
    return self->memory + index * self->stride;
}

/* `allocation` must be larger than needed by the file's alignment. */
static char *aligned_start(const disk_buffers *self, void *allocation) {
    return (char *)allocation + (0 - (uintptr_t)allocation) % self->file.alignment;
}

static status check_room(const disk_buffers *self, double bytes) {
    device *target = self->stream->device;
    double file_in_memory = self->file.backing == DISK_MEMORY ? bytes : 0;
    if (target->kind == DEVICE_CPU)
        return device_check_room(target, bytes + file_in_memory);
    status outcome = device_check_room(target, bytes);
    return outcome == STATUS_OK ? device_check_room(cpu_device(), file_in_memory) : outcome;
}

status disk_buffers_open(disk_buffers *self, stream *queue, const char *folder, size_t blocks,
                         size_t block_bytes) {
    status outcome = disk_file_create(folder, &self->file);
    if (outcome != STATUS_OK)
        return outcome;
    size_t alignment = self->file.alignment;
    self->stream = queue;
    self->has_file = true;
    self->blocks = blocks;
    self->stride = size_round_up(block_bytes, alignment);
    double bytes = (double)blocks * (double)self->stride;
    outcome = check_room(self, bytes);
    if (outcome == STATUS_OK)
        outcome = disk_file_reserve(&self->file, bytes);
    if (outcome == STATUS_OK)
        outcome = queue->device->ops->allocate(queue->device, buffers_bytes(self) + alignment,
                                               &self->allocation);
    if (outcome != STATUS_OK)
        return outcome;
    self->memory = aligned_start(self, self->allocation);
    self->requests = xcalloc(blocks, sizeof *self->requests);
    return STATUS_OK;
}

status disk_buffers_add_bounce(disk_buffers *self, size_t blocks) {
    device *target = self->stream->device;
    void *bounce = NULL;
    status outcome = device_check_room(cpu_device(), (double)blocks * (double)self->stride);
    if (outcome == STATUS_OK)
        outcome = target->ops->allocate_host(target, blocks * self->stride, &bounce);
    self->bounce = bounce;
    self->bounce_blocks = blocks;
    return outcome;
}

status disk_buffers_close_queue(disk_buffers *self) {
    disk_queue *queue = self->queue;
    self->queue = NULL;
    return queue ? queue->close(queue) : STATUS_OK;
}

status disk_buffers_close(disk_buffers *self) {
    if (!self->has_file)
        return STATUS_OK;
    device *target = self->stream->device;
    status_keeper keeper = {0};
    status_keep(&keeper, disk_buffers_close_queue(self));
    free(self->requests);
    status_keep(&keeper, target->ops->release_host(target, self->bounce));
    status_keep(&keeper, target->ops->release(target, self->allocation));
    status_keep(&keeper, disk_file_close(&self->file));
    return status_kept(&keeper);
}

/* Returns the memory that the file I/O of move number `index` uses: a bounce block if there are
 * any, and otherwise the device's block. */
static char *io_address(const disk_buffers *self, const disk_move *moves, size_t index) {
    return self->bounce_blocks ? self->bounce + index % self->bounce_blocks * self->stride
                               : device_block(self, moves[index].on_device);
}

static status submit(disk_buffers *self, bool write, const disk_move *moves, size_t index) {
    self->requests[index] = (disk_request){
        .write = write,
        .offset = moves[index].in_file * self->stride,
        .memory = io_address(self, moves, index),
        .bytes = self->stride,
    };
    return self->queue->submit(self->queue, &self->requests[index]);
}

/* Copies between a bounce block and the GPU. While this waits for the GPU, the disk works on the
 * other bounce blocks. */
static status copy_bounce_block(disk_buffers *self, bool write, const disk_move *moves,
                                size_t index) {
    const device_ops *ops = self->stream->device->ops;
    char *host = io_address(self, moves, index),
         *block = device_block(self, moves[index].on_device);
    status outcome = write ? ops->download(self->stream, host, block, self->stride)
                           : ops->upload(self->stream, block, host, self->stride);
    return outcome == STATUS_OK ? ops->wait(self->stream) : outcome;
}

static status begin_move(disk_buffers *self, bool write, const disk_move *moves, size_t index) {
    status outcome =
        self->bounce && write ? copy_bounce_block(self, write, moves, index) : STATUS_OK;
    return outcome == STATUS_OK ? submit(self, write, moves, index) : outcome;
}

static status end_move(disk_buffers *self, bool write, const disk_move *moves, size_t index) {
    status outcome = self->queue->await(self->queue, &self->requests[index]);
    if (outcome == STATUS_OK && self->bounce && !write)
        outcome = copy_bounce_block(self, write, moves, index);
    return outcome == STATUS_OK ? watchdog_check() : outcome;
}

/* With bounce blocks, only as many moves are in flight as there are such blocks. */
status disk_buffers_move(disk_buffers *self, bool write, const disk_move *moves, size_t count) {
    size_t window = self->bounce_blocks ? self->bounce_blocks : count;
    status outcome = STATUS_OK;
    for (size_t begun = 0, ended = 0; outcome == STATUS_OK && ended < count;)
        outcome = begun < count && begun - ended < window ? begin_move(self, write, moves, begun++)
                                                          : end_move(self, write, moves, ended++);
    return outcome == STATUS_OK && write ? disk_file_sync(&self->file) : outcome;
}

/* Writes `data`, from its offset `from` on, to a span of the file, or reads the span and checks it.
 * The scratch memory is in huge pages, because on a virtual disk a file that was first written from
 * small pages stays slower to write. */
static status write_or_check_file(disk_buffers *self, disk_request span, pattern data,
                                  uint64_t from) {
    size_t chunk_bytes = size_min(span.bytes, SCRATCH_BYTES);
    device *host = cpu_device();
    void *allocation = NULL;
    status outcome = host->ops->allocate(host, chunk_bytes + self->file.alignment, &allocation);
    if (outcome != STATUS_OK)
        return outcome;
    char *scratch = aligned_start(self, allocation);
    for (size_t done = 0; outcome == STATUS_OK && done < span.bytes; done += chunk_bytes) {
        disk_request part = {.write = span.write,
                             .offset = span.offset + done,
                             .memory = scratch,
                             .bytes = size_min(chunk_bytes, span.bytes - done)};
        pattern_fill(span.write ? data : pattern_poison(data), from + done, scratch, part.bytes);
        outcome = disk_posix_transfer(&self->file, part);
        if (outcome == STATUS_OK && !span.write)
            outcome = pattern_check(data, from + done, scratch, part.bytes);
        if (outcome == STATUS_OK)
            outcome = watchdog_check();
    }
    status_keeper keeper = {0};
    status_keep(&keeper, outcome);
    status_keep(&keeper, host->ops->release(host, allocation));
    return status_kept(&keeper);
}

status disk_buffers_fill_file(disk_buffers *self, pattern data) {
    status outcome = write_or_check_file(
        self, (disk_request){.write = true, .bytes = buffers_bytes(self)}, data, 0);
    if (outcome == STATUS_OK)
        outcome = disk_file_sync(&self->file);
    if (outcome == STATUS_OK)
        disk_file_detect_cache(&self->file, buffers_bytes(self));
    return outcome;
}

status disk_buffers_check_file(disk_buffers *self, pattern data, disk_move move) {
    disk_request block = {.offset = move.in_file * self->stride, .bytes = self->stride};
    status outcome = write_or_check_file(self, block, data, move.on_device * self->stride);
    if (outcome == STATUS_WRONG)
        return fail(outcome, "block %zu as written to the disk: %s", move.in_file, error_text());
    return outcome;
}

status disk_buffers_fill_device(disk_buffers *self, pattern data) {
    if (self->bounce)
        pattern_fill(pattern_poison(data), self->stride * self->blocks, self->bounce,
                     self->bounce_blocks * self->stride);
    return pattern_fill_device(self->stream, data, 0, self->memory, buffers_bytes(self));
}

status disk_buffers_check_device(disk_buffers *self, pattern data, disk_move move) {
    status outcome = pattern_check_device(self->stream, data, move.in_file * self->stride,
                                          device_block(self, move.on_device), self->stride);
    if (outcome == STATUS_WRONG)
        return fail(outcome, "block %zu as read from the disk: %s", move.in_file, error_text());
    return outcome;
}
