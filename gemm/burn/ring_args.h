/* The arguments and helpers that the CPU and the GPU kernel share when they compare a burn's
 * outputs. */
#pragma once

#include "base/portable.h"

#include <stddef.h>
#include <stdint.h>

enum { RING_OFFSET_BITS = 44, RING_MAX_OUTPUTS = 1 << 16 };

typedef struct ring_span {
    unsigned char *slots;
    const unsigned char *reference;
    size_t bytes;  /* the size of an output */
    size_t stride; /* bytes from one slot to the next, a multiple of 256 */
    size_t slot_count;
    size_t first, count; /* the slots to check, which wrap around after the last */
    unsigned char poison;
} ring_span;

typedef struct ring_report {
    /* This is the position of the first difference, as (output << RING_OFFSET_BITS | byte). It
     * starts with all bits set. */
    unsigned long long first;
    unsigned long long bytes;   /* how many bytes differ */
    unsigned long long outputs; /* how many outputs were compared */
} ring_report;

PORTABLE unsigned char *ring_slot(const ring_span *span, size_t output) {
    size_t slot = span->first + output;
    return span->slots + (slot < span->slot_count ? slot : slot - span->slot_count) * span->stride;
}

/* Adds the bytes that differ within [from, to) of one output to a report. No other thread may be
 * using that report. */
PORTABLE void ring_find_differences(const ring_span *span, size_t output, size_t from, size_t to,
                                    ring_report *report) {
    const unsigned char *slot = ring_slot(span, output);
    for (size_t at = from; at < to; at++) {
        unsigned long long position = (unsigned long long)output << RING_OFFSET_BITS | at;
        if (slot[at] == span->reference[at])
            continue;
        report->bytes++;
        if (position < report->first)
            report->first = position;
    }
}
