#include "device/cpu/cpu.h"

#include "base/clock.h"
#include "device/cpu/features.h"
#include "device/cpu/peak.h"
#include "device/host/limits.h"
#include "thread/lock.h"
#include "thread/topology.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PEAK_CACHE_SECONDS 2.0

typedef struct cpu_stream {
    stream base;
    double started;
} cpu_stream;

/* This record is stored just before each allocation. Every allocation is a new mapping, so that its
 * pages are untouched and can still be placed on a NUMA node. */
typedef struct mapping {
    void *start;
    size_t bytes;
} mapping;

static status attach(device *self) {
    (void)self;
    return STATUS_OK;
}

static status free_memory(device *self, uint64_t *bytes) {
    uint64_t available = host_free_memory("");
    *bytes = self->memory_bytes && self->memory_bytes < available ? self->memory_bytes : available;
    return STATUS_OK;
}

static status allocate(device *self, size_t bytes, void **memory) {
    (void)self;
    size_t page = (size_t)sysconf(_SC_PAGESIZE),
           alignment = bytes < CPU_HUGE_PAGE ? page : CPU_HUGE_PAGE;
    mapping whole = {MAP_FAILED, bytes + alignment};
    errno = ENOMEM;
    if (whole.bytes > bytes)
        whole.start =
            mmap(NULL, whole.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (whole.start == MAP_FAILED)
        return fail(STATUS_FAILED, "cannot allocate %zu bytes of host memory: %s", bytes,
                    strerror(errno));
    char *aligned = (char *)whole.start + (alignment - (uintptr_t)whole.start % alignment);
    ((mapping *)aligned)[-1] = whole;
    if (alignment == CPU_HUGE_PAGE)
        /* This is only advice, and small pages work too. */
        (void)madvise(aligned, bytes, MADV_HUGEPAGE);
    *memory = aligned;
    return STATUS_OK;
}

/* An anonymous mapping fails only for lack of memory or of address space. */
static status try_allocate(device *self, size_t bytes, void **memory) {
    return allocate(self, bytes, memory) == STATUS_OK ? STATUS_OK : STATUS_TOO_LARGE;
}

static status release(device *self, void *memory) {
    (void)self;
    if (!memory)
        return STATUS_OK;
    mapping whole = ((mapping *)memory)[-1];
    return munmap(whole.start, whole.bytes) == 0
               ? STATUS_OK
               : fail(STATUS_FAILED, "munmap: %s", strerror(errno));
}

static status open_stream(device *self, stream **queue) {
    *queue = xcalloc(1, sizeof(cpu_stream));
    (*queue)->device = self;
    return STATUS_OK;
}

static status close_stream(stream *queue) {
    free(queue);
    return STATUS_OK;
}

static status copy(stream *queue, void *to, const void *from, size_t bytes) {
    (void)queue;
    memcpy(to, from, bytes);
    return STATUS_OK;
}

static status fill(stream *queue, void *to, unsigned char byte, size_t bytes) {
    (void)queue;
    memset(to, byte, bytes);
    return STATUS_OK;
}

static status wait_for(stream *queue) {
    (void)queue;
    return STATUS_OK;
}

static status start_timer(stream *queue) {
    ((cpu_stream *)queue)->started = clock_now();
    return STATUS_OK;
}

static status stop_timer(stream *queue, double *seconds) {
    *seconds = clock_now() - ((cpu_stream *)queue)->started;
    return STATUS_OK;
}

/* The peak is cached for a while, or a sweep of small cases would spend most of its time measuring
 * it. Interference can only lower it, so the highest measurement is kept. */
static double peak_gflops(device *self, dtype type, int threads) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct {
        int threads;
        double gflops, when;
    } known[DTYPE_I32 + 1];
    (void)self;
    if (type == DTYPE_F16 || (type == DTYPE_BF16 && !cpu_has(CPU_AVX512_BF16)))
        type = DTYPE_F32;
    lock_take(&lock);
    bool same = known[type].threads == threads;
    if (!same || clock_now() - known[type].when > PEAK_CACHE_SECONDS) {
        known[type].gflops = fmax(cpu_peak_gflops(type, threads), same ? known[type].gflops : NAN);
        known[type].threads = threads;
        known[type].when = clock_now();
    }
    double gflops = known[type].gflops;
    lock_drop(&lock);
    return gflops;
}

static const device_ops cpu_ops = {
    .attach = attach,
    .free_memory = free_memory,
    .allocate = allocate,
    .try_allocate = try_allocate,
    .release = release,
    .allocate_host = allocate,
    .release_host = release,
    .open_stream = open_stream,
    .close_stream = close_stream,
    .upload = copy,
    .download = copy,
    .copy = copy,
    .fill = fill,
    .wait = wait_for,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
    .peak_gflops = peak_gflops,
};

static device *cpu;

static void describe_cpu(void) {
    cpu = device_create(VENDOR_CPU, &cpu_ops);
    snprintf(cpu->id, sizeof cpu->id, "cpu");
    snprintf(cpu->name, sizeof cpu->name, "%s", topology_cpu_name());
    long pages = sysconf(_SC_PHYS_PAGES);
    cpu->memory_bytes = pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
    cpu->cache_bytes = topology_total_cache_bytes();
    double quota = host_cpu_quota("");
    cpu->units = host_default_threads(topology_cores(), quota);
    props_set_int(cpu->facts, KEY_CORES, topology_cores());
    props_set_real(cpu->facts, KEY_CPU_QUOTA, quota);
    json_t *features = json_array();
    for (cpu_feature feature = 0; feature < CPU_FEATURE_COUNT; feature++)
        if (cpu_has(feature))
            list_add(features, value_text(cpu_feature_name(feature)));
    props_set(cpu->facts, "features", features);
}

device *cpu_device(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    require_zero(pthread_once(&once, describe_cpu), "pthread_once");
    return cpu;
}
