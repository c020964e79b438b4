#include "cli/libraries.h"

#include "base/alloc.h"
#include "base/library.h"
#include "device/inventory.h"
#include "device/sensors.h"
#include "fabric/probe.h"
#include "gemm/engines/blas/library.h"
#include "thread/watchdog.h"
#include "transfer/disk/gds.h"
#include "transfer/remote/transport.h"

#ifdef HAVE_CUDA
#include "device/cuda/driver.h"
#include "gemm/engines/cuda/cublas_library.h"
#endif

#include <stdlib.h>

/* Gives the version and the file, for the caller to free, or says why not and how to get it. */
typedef status library_probe(char **description);

static status probe_openblas(char **description) {
    blas_library library;
    status outcome = blas_library_open(NULL, &library);
    if (outcome != STATUS_OK)
        return outcome;
    char *title = blas_title(&library);
    const char *path = library_path((const void *)library.sgemm);
    *description = xformat("%s, %s", title, path ? path : "without cblas_sgemm");
    free(title);
    return STATUS_OK;
}

static status probe_driver(char **description) {
    const device_list *gpus;
    status outcome = inventory_gpus(&gpus);
    if (outcome != STATUS_OK)
        return outcome;
#ifdef HAVE_CUDA
    int version = cuda_driver_version();
    if (gpus->count > 0) {
        *description =
            xformat("CUDA %d.%d, %s", version / 1000, version % 1000 / 10, cuda_driver_path());
        return STATUS_OK;
    }
#endif
    (void)description;
    return fail(STATUS_FAILED, "%s", inventory_why_no_gpu());
}

#ifdef HAVE_CUDA
static status probe_cublas(char **description) {
    const device_list *gpus;
    const cublas_library *library;
    bool has_gpu = inventory_gpus(&gpus) == STATUS_OK && gpus->count > 0;
    status outcome = cublas_library_get(has_gpu ? gpus->items[0] : NULL, &library);
    if (outcome == STATUS_OK)
        *description = xformat("%s, %s", library->title, library->path);
    return outcome;
}
#endif

static const struct {
    const char *name;
    library_probe *probe;
} libraries[] = {
    {"OpenBLAS", probe_openblas}, {"CUDA driver", probe_driver},
#ifdef HAVE_CUDA
    {"cuBLASLt", probe_cublas},   {"NVML", sensors_probe},
#endif
    {"NCCL", nccl_probe},         {"cuFile", cufile_probe},
    {"MPI", mpi_probe},           {"UCX", ucx_probe},
};

typedef struct probing {
    library_probe *probe;
    char *description;
} probing;

static status run_probe(void *argument) {
    probing *job = argument;
    return job->probe(&job->description);
}

status libraries_list(json_t *rows) {
    static probing job; /* a probe that hangs keeps it */
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        job = (probing){libraries[i].probe, NULL};
        status outcome = watchdog_call(libraries[i].name, "loading", run_probe, &job);
        if (outcome == STATUS_STOPPED)
            return outcome;
        json_t *row = json_object();
        props_set_text(row, KEY_LIBRARY, libraries[i].name);
        props_set_bool(row, "loaded", outcome == STATUS_OK);
        props_set_text(row, "detail", outcome == STATUS_OK ? job.description : error_text());
        list_add(rows, row);
        free(job.description);
    }
    return STATUS_OK;
}
