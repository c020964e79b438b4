#include "transfer/disk/cuda/cufile_library.h"

#include "base/alloc.h"
#include "base/library.h"
#include "device/cuda/locate.h"
#include "thread/lock.h"

#include <stdlib.h>

cufile_api cufile;

static const library_symbol symbols[] = {
#define CUFILE_SYMBOL(member, call, optional, ...) {#call, offsetof(cufile_api, member), optional},
    CUFILE_CALLS(CUFILE_SYMBOL)
#undef CUFILE_SYMBOL
};

static const struct {
    int code;
    const char *meaning;
} errors[] = {
#define CUFILE_MEANING(name, code, meaning) {code, meaning},
    CUFILE_ERRORS(CUFILE_MEANING)
#undef CUFILE_MEANING
};

static const struct {
    int first_version, last_version;
    size_t totals_bytes;
} layouts[] = {
#define CUFILE_LAYOUT(first, last, bytes) {first, last, bytes},
    CUFILE_STATS_LAYOUTS(CUFILE_LAYOUT)
#undef CUFILE_LAYOUT
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool loaded, counting;
static size_t totals_bytes; /* of this version's statistics; 0 if their layout is unknown */
static int users;

status cufile_check(cufile_error error, const char *call) {
    if (error.code == 0)
        return STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].code == error.code)
            return fail(STATUS_UNSUPPORTED, "%s: %s (cuFile error %d)", call, errors[i].meaning,
                        error.code);
    return fail(STATUS_FAILED, "%s: cuFile error %d", call, error.code);
}

static status load(void) {
    static const char *const sonames[] = {"libcufile.so.0", NULL};
    if (loaded)
        return STATUS_OK;
    void *handle = NULL;
    status outcome =
        cuda_library_open("cuFile", sonames, "install GPUDirect Storage (nvidia-gds)", &handle);
    if (outcome == STATUS_OK)
        outcome = library_bind(handle, "cuFile", symbols, COUNT_OF(symbols), &cufile);
    loaded = outcome == STATUS_OK;
    return outcome;
}

/* Returns 0 if the library does not report its version. */
static int version_read(void) {
    int version = 0;
    return cufile.get_version && cufile.get_version(&version).code == 0 ? version : 0;
}

static size_t totals_bytes_of(int version) {
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (version >= layouts[i].first_version && version <= layouts[i].last_version)
            return layouts[i].totals_bytes;
    return 0;
}

status cufile_probe(char **description) {
    lock_take(&lock);
    status outcome = load();
    lock_drop(&lock);
    if (outcome != STATUS_OK)
        return outcome;
    int version = version_read();
    const char *path = library_path((void *)cufile.read);
    if (version)
        *description = xformat("cuFile %d.%d (%s)", version / 1000, version % 1000 / 10, path);
    else
        *description = xformat("cuFile (%s)", path);
    return STATUS_OK;
}

static status open_driver(void) {
    status outcome = cufile_check(cufile.driver_open(), "cuFileDriverOpen");
    totals_bytes = outcome == STATUS_OK ? totals_bytes_of(version_read()) : 0;
    counting = totals_bytes && cufile.set_stats_level && cufile.stats_start && cufile.get_stats &&
               cufile.set_stats_level(CUFILE_STATS_PER_GPU).code == 0 &&
               cufile.stats_start().code == 0;
    return outcome;
}

status cufile_acquire(void) {
    lock_take(&lock);
    status outcome = load();
    if (outcome == STATUS_OK && users == 0)
        outcome = open_driver();
    users += outcome == STATUS_OK;
    lock_drop(&lock);
    return outcome;
}

status cufile_release(void) {
    lock_take(&lock);
    status outcome =
        --users == 0 ? cufile_check(cufile.driver_close(), "cuFileDriverClose") : STATUS_OK;
    lock_drop(&lock);
    return outcome;
}

status cufile_count(cufile_counts *counts) {
    *counts = (cufile_counts){0};
    if (!counting)
        return STATUS_OK;
    void *stats = xcalloc(1, totals_bytes + CUFILE_STATS_GPUS * sizeof(cufile_gpu_stats));
    const cufile_gpu_stats *gpus = (const void *)((const char *)stats + totals_bytes);
    status outcome = cufile_check(cufile.get_stats(stats), "cuFileGetStatsL3");
    for (size_t i = 0; outcome == STATUS_OK && i < CUFILE_STATS_GPUS; i++) {
        const cufile_gpu_stats *gpu = &gpus[i];
        counts->p2p += gpu->reads.p2p + gpu->writes.p2p;
        counts->nvfs += gpu->reads.nvfs + gpu->writes.nvfs;
        counts->posix += gpu->reads.posix + gpu->writes.posix;
    }
    free(stats);
    return outcome;
}
