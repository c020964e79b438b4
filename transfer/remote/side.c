#include "transfer/remote/side.h"

#include "base/sizes.h"
#include "device/cpu/cpu.h"
#include "transfer/pattern/pattern.h"

#include <string.h>

#define SIGNALS_BYTES 4096 /* keeps the slots on whole pages */

size_t side_block_count(const side_config *self) {
    return size_divide_up(self->bytes, self->block);
}

size_t side_slot_count(const side_config *self) {
    return size_min(SIDE_SLOTS, side_block_count(self));
}

size_t side_block_offset(const side_config *self, bool staged, uint64_t number) {
    return staged ? SIGNALS_BYTES + number % side_slot_count(self) * self->block
                  : number % side_block_count(self) * self->block;
}

size_t side_block_bytes(const side_config *self, uint64_t number) {
    return size_min(self->block, self->bytes - side_block_offset(self, false, number));
}

unsigned char side_block_tag(const side_config *self, uint64_t number) {
    return (unsigned char)(number / side_slot_count(self) + 1);
}

static size_t slots_bytes(const side *self) {
    return side_slot_count(&self->config) * self->config.block;
}

static bool is_source(const side *self) {
    return self->config.write != self->is_server;
}

static pattern data_of(const side *self) {
    return pattern_create(self->config.seed, 0);
}

/* UCX allocates the server's host memory, so that a client on the same node can map it. The pool of
 * a GPU must be pinned instead, so the GPU's driver allocates that. */
static bool ucx_allocates(const side *self) {
    return self->is_server && self->stream->device->kind == DEVICE_CPU;
}

static status open_direct(side *self) {
    device *target = self->stream->device;
    /* At least one huge page is allocated, because a small buffer on scattered pages suffers
     * conflicts in the cache. */
    size_t bytes = size_max(self->config.bytes, CPU_HUGE_PAGE);
    status outcome =
        ucx_allocates(self) ? STATUS_OK : target->ops->allocate(target, bytes, &self->own_buffer);
    void *memory = self->own_buffer;
    if (outcome == STATUS_OK)
        outcome =
            self->transport->map(self->transport, &memory, self->config.bytes, target->vendor);
    self->buffer = memory;
    return outcome;
}

static status open_staged(side *self) {
    device *target = self->stream->device;
    size_t bytes = SIGNALS_BYTES + slots_bytes(self);
    double on_host = target->kind == DEVICE_CPU ? (double)self->config.bytes : 0;
    status outcome = device_check_room(cpu_device(), on_host + (double)bytes);
    if (outcome == STATUS_OK)
        outcome = target->ops->allocate(target, self->config.bytes, &self->own_buffer);
    if (outcome == STATUS_OK && !ucx_allocates(self))
        outcome = target->ops->allocate_host(target, bytes, &self->own_pool);
    void *pool = self->own_pool;
    if (outcome == STATUS_OK)
        outcome = self->transport->map(self->transport, &pool, bytes, VENDOR_CPU);
    if (outcome != STATUS_OK)
        return outcome;
    self->buffer = self->own_buffer;
    self->pool = memset(pool, 0, bytes);
    return STATUS_OK;
}

status side_open(side *self, side_config config, stream *queue, bool is_server, bool loopback) {
    *self = (side){.config = config, .stream = queue, .is_server = is_server};
    status outcome = device_check_room(queue->device, (double)config.bytes);
    if (outcome == STATUS_OK)
        outcome = transport_open(loopback, &self->transport);
    if (outcome != STATUS_OK)
        return outcome;
    bool staged = config.pool || !self->transport->can_register[queue->device->vendor];
    outcome = staged ? open_staged(self) : open_direct(self);
    if (outcome != STATUS_OK)
        return outcome;
    return is_source(self)
               ? pattern_fill_device(queue, data_of(self), 0, self->buffer, config.bytes)
               : side_poison(self);
}

status side_close(side *self) {
    status_keeper keeper = {0};
    if (self->transport) {
        device *target = self->stream->device;
        status_keep(&keeper, self->transport->close(self->transport));
        status_keep(&keeper, target->ops->release_host(target, self->own_pool));
        status_keep(&keeper, target->ops->release(target, self->own_buffer));
    }
    *self = (side){0};
    return status_kept(&keeper);
}

status side_poison(side *self) {
    pattern poison = pattern_poison(data_of(self));
    if (self->pool)
        pattern_fill(poison, 0, self->pool + SIGNALS_BYTES, slots_bytes(self));
    return pattern_fill_device(self->stream, poison, 0, self->buffer, self->config.bytes);
}

status side_check(side *self) {
    return pattern_check_device(self->stream, data_of(self), 0, self->buffer, self->config.bytes);
}

status side_stage(side *self, uint64_t number) {
    const device_ops *ops = self->stream->device->ops;
    char *block = self->buffer + side_block_offset(&self->config, false, number);
    char *slot = self->pool + side_block_offset(&self->config, true, number);
    size_t bytes = side_block_bytes(&self->config, number);
    status outcome = is_source(self) ? ops->download(self->stream, slot, block, bytes)
                                     : ops->upload(self->stream, block, slot, bytes);
    return outcome == STATUS_OK ? ops->wait(self->stream) : outcome;
}
