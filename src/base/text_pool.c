#include "base/text_pool.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 20, FIRST_CAPACITY = 1024 };

typedef struct block {
    struct block *earlier;
    size_t used, size;
    char bytes[];
} block;

/* The slots are a hash table with linear probing, which is never more than half full. */
struct text_pool {
    block *newest;
    const char **slots;
    size_t count, capacity;
};

text_pool *text_pool_create(void) {
    text_pool *self = xcalloc(1, sizeof *self);
    self->capacity = FIRST_CAPACITY;
    self->slots = xcalloc(self->capacity, sizeof *self->slots);
    return self;
}

void text_pool_destroy(text_pool *self) {
    for (block *each = self->newest, *earlier; each; each = earlier) {
        earlier = each->earlier;
        free(each);
    }
    free((void *)self->slots);
    free(self);
}

static const char **slot_of(const text_pool *self, const char *text) {
    size_t at = text_hash(0, text) % self->capacity;
    while (self->slots[at] && strcmp(self->slots[at], text) != 0)
        at = (at + 1) % self->capacity;
    return &self->slots[at];
}

static void grow(text_pool *self) {
    const char **old = self->slots;
    self->capacity *= 2;
    self->slots = xcalloc(self->capacity, sizeof *self->slots);
    for (size_t i = 0; i < self->capacity / 2; i++)
        if (old[i])
            *slot_of(self, old[i]) = old[i];
    free((void *)old);
}

static const char *copy_of(text_pool *self, const char *text) {
    size_t bytes = strlen(text) + 1;
    if (!self->newest || self->newest->size - self->newest->used < bytes) {
        size_t size = size_max(bytes, BLOCK_BYTES);
        block *added = xmalloc(sizeof *added + size);
        *added = (block){.earlier = self->newest, .size = size};
        self->newest = added;
    }
    char *copy = self->newest->bytes + self->newest->used;
    self->newest->used += bytes;
    return memcpy(copy, text, bytes);
}

const char *text_pool_intern(text_pool *self, const char *text) {
    if (!text)
        return NULL;
    if (2 * self->count >= self->capacity)
        grow(self);
    const char **slot = slot_of(self, text);
    if (!*slot) {
        *slot = copy_of(self, text);
        self->count++;
    }
    return *slot;
}
