#include "core/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { JUNK = 0xa5, JUNK_BYTES = 8 << 20, FENCE_BYTES = 64, LARGE = 1 << 20, PAGE = 4096 };

/* Outside the address space of x86-64 and Arm, and unlike any number in a kernel's arguments. */
static const uint64_t device_base = 0x00d3a70000000000, device_span = 1ULL << 48;

static uint64_t device_used, changes;

static uint64_t round_up(uint64_t value, uint64_t step) {
    return (value + step - 1) / step * step;
}

static block *block_create(object_kind kind, gpu *owner, void *data, size_t bytes) {
    block *self = object_create(kind, owner, sizeof *self);
    self->address = (uintptr_t)data;
    self->bytes = bytes;
    self->data = data;
    self->version = ++changes;
    return self;
}

static block *block_allocate(object_kind kind, gpu *owner, size_t bytes, size_t alignment) {
    void *data;
    if (bytes > device_span || posix_memalign(&data, alignment, bytes + FENCE_BYTES) != 0)
        return NULL;
    memset(data, JUNK, bytes < JUNK_BYTES ? bytes : JUNK_BYTES);
    memset((char *)data + bytes, JUNK, FENCE_BYTES);
    return block_create(kind, owner, data, bytes);
}

block *memory_find_physical(const gpu *owner, uint64_t physical, size_t bytes) {
    block *each = object_first(OBJECT_MEMORY);
    while (each && (each->header.owner != owner || each->physical >= physical + bytes ||
                    each->physical + each->bytes <= physical))
        each = (block *)each->header.next;
    return each;
}

/* Finds the lowest gap that is large enough, above the memory that others hold. */
static uint64_t physical_place(const gpu *owner, size_t bytes) {
    uint64_t alignment = bytes < LARGE ? 256 : 2 * LARGE;
    uint64_t start = round_up((uint64_t)(gpu_number(owner, "used_mib") * LARGE), alignment);
    for (const block *taken; (taken = memory_find_physical(owner, start, bytes));)
        start = round_up(taken->physical + taken->bytes, alignment);
    return start;
}

block *memory_allocate(gpu *owner, size_t bytes) {
    uint64_t physical = physical_place(owner, bytes);
    block *self = block_allocate(OBJECT_MEMORY, owner, bytes, 256);
    if (!self)
        return NULL;
    self->physical = physical;
    uint64_t start = device_used + PAGE;
    start = bytes < LARGE ? round_up(start, 512) + 256 : round_up(start, 2 * LARGE);
    device_used = start + bytes;
    self->address = device_base + start;
    owner->allocated += bytes;
    return self;
}

block *memory_allocate_pinned(gpu *owner, size_t bytes) {
    return block_allocate(OBJECT_PINNED, owner, bytes, PAGE);
}

block *memory_register(gpu *owner, void *host, size_t bytes) {
    block *self = block_create(OBJECT_PINNED, owner, host, bytes);
    self->registered = true;
    return self;
}

void memory_release(block *self) {
    if (self->header.kind == OBJECT_MEMORY)
        self->header.owner->allocated -= self->bytes;
    if (!self->registered)
        free(self->data);
    object_destroy(self);
}

bool memory_is_device(uint64_t address) {
    return address - device_base < device_span;
}

block *memory_find(uint64_t address) {
    block *each = object_first(memory_is_device(address) ? OBJECT_MEMORY : OBJECT_PINNED);
    while (each && address - each->address >= each->bytes)
        each = (block *)each->header.next;
    return each;
}

static void block_check_range(const block *self, uint64_t address, size_t bytes, const char *call) {
    uint64_t offset = address - self->address;
    if (bytes > self->bytes - offset)
        sim_violation("%s: %zu bytes at offset %" PRIu64 " overrun an allocation of %zu", call,
                      bytes, offset, self->bytes);
}

block *memory_need(uint64_t address, size_t bytes, const char *call) {
    block *found = memory_is_device(address) ? memory_find(address) : NULL;
    if (!found)
        sim_violation("%s: 0x%" PRIx64 " is not in live device memory", call, address);
    block_check_range(found, address, bytes, call);
    return found;
}

block *memory_need_on(const gpu *owner, uint64_t address, size_t bytes, const char *call) {
    block *found = memory_need(address, bytes, call);
    if (found->header.owner != owner)
        sim_violation("%s: GPU %d is given memory of GPU %d", call, owner->index,
                      found->header.owner->index);
    return found;
}

const void *memory_read(uint64_t address, size_t bytes, const char *call) {
    if (!address)
        sim_violation("%s: a null pointer", call);
    const block *found =
        memory_is_device(address) ? memory_need(address, bytes, call) : memory_find(address);
    if (!found)
        return (const void *)(uintptr_t)address;
    if (!found->registered) /* a copy may run on from registered memory into its neighbours */
        block_check_range(found, address, bytes, call);
    return found->data + (address - found->address);
}

void *memory_write(uint64_t address, size_t bytes, const char *call) {
    changes++;
    if (memory_is_device(address))
        memory_need(address, bytes, call)->version = changes;
    return (void *)memory_read(address, bytes, call);
}

void memory_check_fence(const block *self, const char *kernel) {
    for (size_t i = 0; i < FENCE_BYTES; i++)
        if (self->data[self->bytes + i] != JUNK)
            sim_violation("%s wrote past the end of an allocation of %zu", kernel, self->bytes);
}

uint64_t memory_changes(void) {
    return changes;
}

void memory_note_change(void) {
    changes++;
}
