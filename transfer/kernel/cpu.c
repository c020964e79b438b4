/* Runs the copy kernels on the CPU, where each thread copies its own range. Accesses are volatile
 * so that every compiler moves one element at a time, as a GPU's thread does. */
#include "base/alloc.h"
#include "base/sizes.h"
#include "thread/watchdog.h"
#include "transfer/kernel/engine.h"
#include "transfer/kernel/kernel.h"
#include "transfer/streaming.h"

#define INLINED static inline __attribute__((always_inline))
#define SLOWEST_ELEMENTS_PER_SECOND 1e7

typedef struct element_range {
    const void *from;
    void *to;
    size_t start, end;
} element_range;

INLINED uint64_t load_integer(element_type type, const void *from, size_t at) {
    switch (type) {
    case ELEMENT_U8:
        return ((const volatile uint8_t *)from)[at];
    case ELEMENT_U16:
        return ((const volatile uint16_t *)from)[at];
    case ELEMENT_U32:
        return ((const volatile uint32_t *)from)[at];
    case ELEMENT_U64:
        return ((const volatile uint64_t *)from)[at];
    case ELEMENT_F32:
        return (uint64_t)(int64_t)((const volatile float *)from)[at];
    default:
        return (uint64_t)(int64_t)((const volatile double *)from)[at];
    }
}

/* Conversions go through int64_t, because a signed conversion is a single instruction and the
 * numbers have at most 53 bits. */
INLINED void store_integer(element_type type, void *to, size_t at, uint64_t number) {
    switch (type) {
    case ELEMENT_U8:
        ((volatile uint8_t *)to)[at] = (uint8_t)number;
        break;
    case ELEMENT_U16:
        ((volatile uint16_t *)to)[at] = (uint16_t)number;
        break;
    case ELEMENT_U32:
        ((volatile uint32_t *)to)[at] = (uint32_t)number;
        break;
    case ELEMENT_U64:
        ((volatile uint64_t *)to)[at] = number;
        break;
    case ELEMENT_F32:
        ((volatile float *)to)[at] = (float)(int64_t)number;
        break;
    default:
        ((volatile double *)to)[at] = (double)(int64_t)number;
    }
}

/* Inlined with constant types, this leaves one load, conversion and store in the loop. */
INLINED void move(element_type in, element_type out, element_range range) {
    for (size_t at = range.start; at < range.end; at++) {
        if (in == ELEMENT_F32 && out == ELEMENT_F32)
            store_integer(ELEMENT_U32, range.to, at, load_integer(ELEMENT_U32, range.from, at));
        else if (in == ELEMENT_F64 && out == ELEMENT_F64)
            store_integer(ELEMENT_U64, range.to, at, load_integer(ELEMENT_U64, range.from, at));
        else if (in == ELEMENT_F32 && out == ELEMENT_F64)
            ((volatile double *)range.to)[at] = ((const volatile float *)range.from)[at];
        else if (in == ELEMENT_F64 && out == ELEMENT_F32)
            ((volatile float *)range.to)[at] = (float)((const volatile double *)range.from)[at];
        else
            store_integer(out, range.to, at, load_integer(in, range.from, at));
    }
}

INLINED void move_from(element_type in, element_type out, element_range range) {
    if (out == ELEMENT_U8)
        move(in, ELEMENT_U8, range);
    else if (out == ELEMENT_U16)
        move(in, ELEMENT_U16, range);
    else if (out == ELEMENT_U32)
        move(in, ELEMENT_U32, range);
    else if (out == ELEMENT_U64)
        move(in, ELEMENT_U64, range);
    else if (out == ELEMENT_F32)
        move(in, ELEMENT_F32, range);
    else
        move(in, ELEMENT_F64, range);
}

static void move_any(element_type in, element_type out, element_range range) {
    if (in == ELEMENT_U8)
        move_from(ELEMENT_U8, out, range);
    else if (in == ELEMENT_U16)
        move_from(ELEMENT_U16, out, range);
    else if (in == ELEMENT_U32)
        move_from(ELEMENT_U32, out, range);
    else if (in == ELEMENT_U64)
        move_from(ELEMENT_U64, out, range);
    else if (in == ELEMENT_F32)
        move_from(ELEMENT_F32, out, range);
    else
        move_from(ELEMENT_F64, out, range);
}

typedef struct batch {
    const kernel_job *job;
    int64_t iterations;
} batch;

static void move_share(void *argument, int thread_index, int thread_count) {
    const batch *work = argument;
    const kernel_job *job = work->job;
    element_range range = {job->from, job->to, share_start(job->count, thread_index, thread_count),
                           share_start(job->count, thread_index + 1, thread_count)};
    for (int64_t i = 0; i < work->iterations; i++)
        move_any(job->in, job->out, range);
}

/* This does not call memset, which would bypass the cache at this size. */
static void flush_share(void *argument, int thread_index, int thread_count) {
    const kernel_job *job = argument;
    volatile char *scratch = job->scratch;
    size_t end = share_start(job->scratch_bytes, thread_index + 1, thread_count);
    for (size_t at = share_start(job->scratch_bytes, thread_index, thread_count); at < end;
         at += CACHE_LINE)
        scratch[at] = 1;
}

static status prepare(trial *subject, kernel_job *job) {
    subject->result->library = xstrdup(job->tuned ? streaming_name() : "scalar loop");
    watchdog_allow((double)job->count / SLOWEST_ELEMENTS_PER_SECOND);
    return STATUS_OK;
}

static status run(trial *subject, const kernel_job *job, int64_t iterations) {
    (void)subject;
    if (job->tuned)
        streaming_copy_parallel(job->workers, job->to, job->from, job->count * KERNEL_WIDE_BYTES,
                                iterations);
    else
        pool_run(job->workers, move_share, &(batch){job, iterations});
    return STATUS_OK;
}

static status flush(trial *subject, const kernel_job *job) {
    (void)subject;
    pool_run(job->workers, flush_share, (void *)job);
    return STATUS_OK;
}

const kernel_engine cpu_kernel_engine = {prepare, run, flush};
