#include "gemm/engines/cuda/cublas_library.h"

#include "base/alloc.h"
#include "base/library.h"
#include "device/cuda/driver.h"
#include "device/cuda/locate.h"
#include "thread/lock.h"

#include <stdio.h>

#define SYMBOL_ROW(call) {#call, offsetof(cublas_library, call), false},
static const library_symbol symbols[] = {CUBLAS_CALLS(SYMBOL_ROW)};

typedef struct cublas_release {
    const char *sonames[3];
    const char *remedy;
    bool loaded;
    cublas_library library;
} cublas_release;

static pthread_mutex_t releases_lock = PTHREAD_MUTEX_INITIALIZER;
static cublas_release release_13 = {
    .sonames = {"libcublasLt.so.13", "libcublasLt.so.12"},
    .remedy = "install the CUDA Toolkit or `pip install nvidia-cublas`, or set CUDA_HOME",
};
static cublas_release release_12 = {
    .sonames = {"libcublasLt.so.12"},
    .remedy = "this driver or GPU needs CUDA 12's: install that toolkit or `pip install "
              "nvidia-cublas-cu12`, or set CUDA_HOME",
};

static status release_load(cublas_release *self) {
    cublas_library *library = &self->library;
    void *handle = NULL;
    status outcome = cuda_library_open("cuBLASLt", self->sonames, self->remedy, &handle);
    if (outcome == STATUS_OK)
        outcome = library_bind(handle, "cuBLASLt", symbols, COUNT_OF(symbols), library);
    if (outcome != STATUS_OK)
        return outcome;
    size_t version = library->version = library->cublasLtGetVersion();
    snprintf(library->title, sizeof library->title, "cuBLASLt %zu.%zu.%zu", version / 10000,
             version / 100 % 100, version % 100);
    library->path = library_path((const void *)library->cublasLtMatmul);
    self->loaded = true;
    return STATUS_OK;
}

status cublas_library_get(const device *gpu, const cublas_library **library) {
    bool needs_12 = gpu && cuda_library_major(cuda_driver_version(), gpu->capability) == 12;
    cublas_release *release = needs_12 ? &release_12 : &release_13;
    lock_take(&releases_lock);
    status outcome = release->loaded ? STATUS_OK : release_load(release);
    lock_drop(&releases_lock);
    if (outcome == STATUS_OK)
        *library = &release->library;
    return outcome;
}

status cublas_check(const cublas_library *library, cublasStatus_t code, const char *call) {
    if (code == CUBLAS_STATUS_SUCCESS)
        return STATUS_OK;
    const char *name = library->cublasLtGetStatusName(code);
    return fail(STATUS_FAILED, "%s: %s (%d)", call, name ? name : "cuBLAS error", (int)code);
}
