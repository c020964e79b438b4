#include "device/cuda/driver.h"

#include "base/alloc.h"
#include "base/library.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define DRIVER_SONAME "libcuda.so.1"

enum { OLDEST_DRIVER = 12000 };

cuda_driver_calls cuda_driver;
static int driver_version;

#define SYMBOL_ROW(call, suffix) {#call suffix, offsetof(cuda_driver_calls, call), false},
static const library_symbol symbols[] = {CUDA_DRIVER_CALLS(SYMBOL_ROW)};

/* These errors are described here, because the stub library has no error strings and the driver's
 * strings name no remedy. */
static const struct {
    CUresult code;
    const char *advice;
} advice_rows[] = {
    {CUDA_ERROR_STUB_LIBRARY, "libcuda.so.1 is the toolkit's stub, not a driver; take the stubs "
                              "folder out of LD_LIBRARY_PATH, or install the NVIDIA driver"},
    {CUDA_ERROR_SYSTEM_NOT_READY, "the NVSwitch fabric is not ready; start nvidia-fabricmanager, "
                                  "in the same version as the driver"},
    {CUDA_ERROR_SYSTEM_DRIVER_MISMATCH,
     "the kernel module and libcuda.so.1 differ in version; reboot, or reinstall the driver"},
    {CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE,
     "the forward compatibility package does not support this GPU; remove cuda-compat from the "
     "loader's path, or upgrade the driver"},
    {CUDA_ERROR_DEVICE_UNAVAILABLE,
     "another process holds the GPU, or its compute mode forbids work; see nvidia-smi"},
    {CUDA_ERROR_ECC_UNCORRECTABLE, "the GPU's memory has failed; see nvidia-smi -q -d ECC"},
};

static const char *advice_for(CUresult code) {
    for (size_t i = 0; i < COUNT_OF(advice_rows); i++)
        if (advice_rows[i].code == code)
            return advice_rows[i].advice;
    const char *text = NULL;
    if (cuda_driver.cuGetErrorString(code, &text) != CUDA_SUCCESS || !text)
        return "the driver does not describe it";
    return text;
}

status cuda_check(CUresult code, const char *call) {
    if (code == CUDA_SUCCESS)
        return STATUS_OK;
    const char *name = NULL;
    if (cuda_driver.cuGetErrorName(code, &name) != CUDA_SUCCESS || !name)
        name = "CUDA error";
    return fail(STATUS_FAILED, "%s: %s (%d): %s", call, name, (int)code, advice_for(code));
}

/* The loader's error starts with the bare soname only if the driver itself is missing. It names a
 * file that it found by its path, and a missing dependency by that dependency's name. */
static bool driver_is_absent(const char *refusal) {
    static const char bare[] = DRIVER_SONAME ": ";
    return strncmp(refusal, bare, strlen(bare)) == 0 && strstr(refusal, strerror(ENOENT));
}

static status driver_load(void) {
    void *handle;
    if (library_open((const char *const[]){DRIVER_SONAME, NULL}, &handle) != STATUS_OK)
        return driver_is_absent(error_text())
                   ? fail(STATUS_UNSUPPORTED,
                          "no NVIDIA driver: %s; to measure a GPU, install it, or give the "
                          "container its GPUs",
                          error_text())
                   : fail(STATUS_FAILED, "the NVIDIA driver does not load: %s; reinstall it",
                          error_text());
    if (library_bind(handle, "the CUDA driver", symbols, COUNT_OF(symbols), &cuda_driver) !=
        STATUS_OK)
        return fail(STATUS_FAILED, "%s; install NVIDIA driver 525 or newer", error_text());
    return STATUS_OK;
}

cuda_version_text cuda_format_version(int version) {
    cuda_version_text formatted;
    snprintf(formatted.text, sizeof formatted.text, "%d.%d", version / 1000, version % 1000 / 10);
    return formatted;
}

status cuda_driver_start(void) {
    status outcome = driver_load();
    if (outcome != STATUS_OK)
        return outcome;
    CUresult started = cuda_driver.cuInit(0);
    if (started == CUDA_ERROR_NO_DEVICE)
        return fail(STATUS_UNSUPPORTED, "cuInit: the NVIDIA driver sees no GPU");
    int version = 0;
    outcome = cuda_check(started, "cuInit");
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuDriverGetVersion, &version);
    if (outcome != STATUS_OK)
        return outcome;
    if (version < OLDEST_DRIVER)
        return fail(STATUS_FAILED,
                    "the NVIDIA driver supports only CUDA %s; install driver 525 or newer",
                    cuda_format_version(version).text);
    driver_version = version;
    return STATUS_OK;
}

int cuda_driver_version(void) {
    return driver_version;
}

const char *cuda_driver_path(void) {
    return cuda_driver.cuInit ? library_path((const void *)cuda_driver.cuInit) : NULL;
}
