/* Takes the place of the product's file of this name when a kernel is compiled for the host. */
#pragma once

#include "kernel/shim.hpp"

/* Time passes for a thread as it looks at the timer. */
static inline uint64_t global_nanoseconds() {
    return sim_timer_start + sim::timer_tick_ns * sim_timer_reads++;
}

static __forceinline__ void sim_stream(const void *address) {
    if ((uintptr_t)address % sizeof(uint4))
        kernel_misaligned();
    sim_streamed += sizeof(uint4);
}

static inline __attribute__((cold)) uint4 sim_faulty_access(const uint4 *address, uint4 value,
                                                            bool is_store) {
    sim_faulty_run->faulty_access(sim_faulty_run->faults, (void *)address, &value, is_store);
    return value;
}

static __forceinline__ uint4 load_streaming(const uint4 *from) {
    sim_stream(from);
    return sim_faulty_run ? sim_faulty_access(from, {}, false) : *from;
}

static __forceinline__ void store_streaming(uint4 *to, uint4 value) {
    sim_stream(to);
    if (sim_faulty_run)
        sim_faulty_access(to, value, true);
    else
        *to = value;
}
