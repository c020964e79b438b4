#include "transfer/streaming.h"

#include "base/sizes.h"
#include "device/cpu/features.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* For `copy`, `to` must be aligned to a cache line, and `bytes` must be a whole number of lines. */
typedef struct line_copier {
    const char *name;
    void (*copy)(char *to, const char *from, size_t bytes);
} line_copier;

#if defined(__x86_64__)

__attribute__((target("avx512f"))) static void copy_avx512(char *to, const char *from,
                                                           size_t bytes) {
    for (size_t at = 0; at < bytes; at += CACHE_LINE)
        _mm512_stream_si512((void *)(to + at), _mm512_loadu_si512(from + at));
    _mm_sfence();
}

__attribute__((target("avx"))) static void copy_avx(char *to, const char *from, size_t bytes) {
    for (size_t at = 0; at < bytes; at += CACHE_LINE) {
        __m256i low = _mm256_loadu_si256((const void *)(from + at));
        __m256i high = _mm256_loadu_si256((const void *)(from + at + 32));
        _mm256_stream_si256((void *)(to + at), low);
        _mm256_stream_si256((void *)(to + at + 32), high);
    }
    _mm_sfence();
}

static void copy_sse2(char *to, const char *from, size_t bytes) {
    for (size_t at = 0; at < bytes; at += sizeof(__m128i))
        _mm_stream_si128((void *)(to + at), _mm_loadu_si128((const void *)(from + at)));
    _mm_sfence();
}

static line_copier copier_best(void) {
    if (cpu_has(CPU_AVX512))
        return (line_copier){"AVX-512 streaming stores", copy_avx512};
    if (cpu_has(CPU_AVX))
        return (line_copier){"AVX streaming stores", copy_avx};
    return (line_copier){"SSE2 streaming stores", copy_sse2};
}

#elif defined(__aarch64__)

static void copy_neon(char *to, const char *from, size_t bytes) {
    for (size_t at = 0; at < bytes; at += CACHE_LINE)
        __asm__ volatile("ldp q0, q1, [%1]\n\tldp q2, q3, [%1, #32]\n\t"
                         "stnp q0, q1, [%0]\n\tstnp q2, q3, [%0, #32]"
                         :
                         : "r"(to + at), "r"(from + at)
                         : "v0", "v1", "v2", "v3", "memory");
    __asm__ volatile("dmb ish" ::: "memory");
}

static line_copier copier_best(void) {
    return (line_copier){"NEON streaming stores", copy_neon};
}

#else

static void copy_plain(char *to, const char *from, size_t bytes) {
    memcpy(to, from, bytes);
}

static line_copier copier_best(void) {
    return (line_copier){"memcpy in place of streaming stores", copy_plain};
}

#endif

const char *streaming_name(void) {
    return copier_best().name;
}

static void copy_by(line_copier copier, char *to, const char *from, size_t bytes) {
    size_t head = size_min((0 - (uintptr_t)to) % CACHE_LINE, bytes),
           body = (bytes - head) / CACHE_LINE * CACHE_LINE;
    memcpy(to, from, head);
    copier.copy(to + head, from + head, body);
    memcpy(to + head + body, from + head + body, bytes - head - body);
}

typedef struct shared_copy {
    line_copier copier;
    char *to;
    const char *from;
    size_t bytes;
    int64_t repeats;
} shared_copy;

/* Each thread's share is a whole number of cache lines, so that no two threads write to the same
 * line. */
static void copy_share(void *argument, int thread_index, int thread_count) {
    const shared_copy job = *(const shared_copy *)argument;
    size_t lines = size_divide_up(job.bytes, CACHE_LINE);
    size_t start = size_min(share_start(lines, thread_index, thread_count) * CACHE_LINE, job.bytes);
    size_t end =
        size_min(share_start(lines, thread_index + 1, thread_count) * CACHE_LINE, job.bytes);
    for (int64_t i = 0; i < job.repeats; i++)
        copy_by(job.copier, job.to + start, job.from + start, end - start);
}

void streaming_copy_parallel(thread_pool *workers, void *to, const void *from, size_t bytes,
                             int64_t repeats) {
    pool_run(workers, copy_share, &(shared_copy){copier_best(), to, from, bytes, repeats});
}
