/* The kernel that compares outputs with the reference, 16 bytes at a time. It poisons the bytes
 * that match, and leaves those that differ for the host to read. The reference is read only once
 * for all the outputs. */
#include "device/cuda/intrinsics.cuh"
#include "gemm/burn/ring_args.h"

extern "C" __global__ void ring_compare(ring_span span, ring_report *report) {
    size_t thread = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    size_t step = (size_t)gridDim.x * blockDim.x, words = span.bytes / sizeof(uint4);
    unsigned fill = span.poison * 0x01010101U;
    uint4 poison = make_uint4(fill, fill, fill, fill);
    ring_report own = {~0ULL, 0, 0};
    if (thread == 0)
        report->outputs = span.count;

    for (size_t word = thread; word < words; word += step) {
        uint4 wanted = load_streaming((const uint4 *)span.reference + word);
        for (size_t output = 0; output < span.count; output++) {
            uint4 *at = (uint4 *)ring_slot(&span, output) + word;
            uint4 found = load_streaming(at);
            unsigned differs = (found.x ^ wanted.x) | (found.y ^ wanted.y) | (found.z ^ wanted.z) |
                               (found.w ^ wanted.w);
            if (!differs) {
                store_streaming(at, poison);
                continue;
            }
            unsigned long long before = own.bytes;
            ring_find_differences(&span, output, word * sizeof(uint4), (word + 1) * sizeof(uint4),
                                  &own);
            /* If the second read matched, the memory read back two values, which is a fault too. */
            if (own.bytes == before) {
                own.bytes++;
                atomicMin(&report->first,
                          (unsigned long long)output << RING_OFFSET_BITS | word * sizeof(uint4));
            }
        }
    }
    /* The bytes after the last whole 16 are compared one by one. */
    for (size_t output = thread; output < span.count; output += step) {
        unsigned long long before = own.bytes;
        ring_find_differences(&span, output, words * sizeof(uint4), span.bytes, &own);
        for (size_t at = words * sizeof(uint4); own.bytes == before && at < span.bytes; at++)
            ring_slot(&span, output)[at] = span.poison;
    }
    if (own.bytes) {
        atomicMin(&report->first, own.first);
        atomicAdd(&report->bytes, own.bytes);
    }
}
