#include "core/cells.h"

#include <string.h>

enum { ACCESS_BYTES = 16, LOWEST_ADDRESS_BIT = 4, WORD_BYTES = 8, WORD_BITS = 64 };

static int bit_setting(const gpu *owner, const char *key, int lowest) {
    int bit = (int)gpu_number(owner, key);
    if (bit != -1 && (bit < lowest || bit >= WORD_BITS))
        sim_violation("the scenario's \"%s\" is not from %d to 63", key, lowest);
    return bit;
}

bool cell_faults_read(cell_faults *self, gpu *owner) {
    *self = (cell_faults){
        .owner = owner,
        .offset = (uint64_t)gpu_number(owner, "fault_offset"),
        .stuck_bit = bit_setting(owner, "stuck_bit", 0),
        .aliased_bit = bit_setting(owner, "aliased_address_bit", LOWEST_ADDRESS_BIT),
        .flipped_bit = bit_setting(owner, "flipped_bit", 0),
        .stuck_at_one = gpu_number(owner, "stuck_at") != 0,
    };
    if (self->offset % WORD_BYTES)
        sim_violation("the scenario's \"fault_offset\" is not a multiple of %d", WORD_BYTES);
    return self->stuck_bit >= 0 || self->aliased_bit >= 0 || self->flipped_bit >= 0;
}

static block *block_with_data(const gpu *owner, const void *address) {
    block *each = object_first(OBJECT_MEMORY);
    while (each && (each->header.owner != owner ||
                    (uintptr_t)address - (uintptr_t)each->data >= each->bytes))
        each = (block *)each->header.next;
    return each;
}

/* Returns the cells that an access really reaches. If no allocation holds them, nothing else can
 * disturb them, and the access's own bytes stand in for them. */
static unsigned char *reached_cells(const cell_faults *self, uint64_t physical, void *address,
                                    bool is_store) {
    if (self->aliased_bit < 0 || physical < self->offset || !(physical >> self->aliased_bit & 1))
        return address;
    uint64_t aliased = physical ^ (uint64_t)1 << self->aliased_bit;
    const block *holder = memory_find_physical(self->owner, aliased, ACCESS_BYTES);
    if (!holder || aliased + ACCESS_BYTES > holder->physical + holder->bytes)
        return address;
    uint64_t offset = aliased - holder->physical;
    return is_store ? memory_write(holder->address + offset, ACCESS_BYTES, "an aliased store")
                    : holder->data + offset;
}

void cell_faults_access(void *faults, void *address, void *value, bool is_store) {
    cell_faults *self = faults;
    const block *holder = block_with_data(self->owner, address);
    uint64_t physical =
        holder ? holder->physical + (uint64_t)((unsigned char *)address - holder->data) : 0;
    unsigned char *cells = holder ? reached_cells(self, physical, address, is_store) : address;
    if (is_store) {
        memcpy(cells, value, ACCESS_BYTES);
        return;
    }
    uint64_t word = self->offset - physical;
    bool is_faulty = holder && word < ACCESS_BYTES;
    if (is_faulty && self->flipped_bit >= 0) {
        cells[word + (unsigned)self->flipped_bit / 8] ^= 1U << self->flipped_bit % 8;
        self->flipped_bit = -1;
        json_object_set_new(self->owner->settings, "flipped_bit", json_integer(-1));
    }
    unsigned char *loaded = memcpy(value, cells, ACCESS_BYTES);
    if (is_faulty && self->stuck_bit >= 0) {
        unsigned char *byte = &loaded[word + (unsigned)self->stuck_bit / 8];
        unsigned mask = 1U << self->stuck_bit % 8;
        *byte = (unsigned char)(self->stuck_at_one ? *byte | mask : *byte & ~mask);
    }
}
