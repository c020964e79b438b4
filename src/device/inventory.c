#include "device/inventory.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "device/cpu/cpu.h"
#include "device/cuda/discover.h"
#include "device/host/limits.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* N of cuda:N, cudaN or N; otherwise -1. */
static int ordinal_of(const char *name) {
    if (strncasecmp(name, "cuda", 4) == 0)
        name += name[4] == ':' ? 5 : 4;
    int64_t ordinal;
    return parse_count(name, &ordinal) && ordinal <= INT_MAX ? (int)ordinal : -1;
}

/* The digits of a UUID, with or without GPU- or MIG- before them; otherwise NULL. */
static const char *uuid_digits(const char *name) {
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    if (strncasecmp(name, "GPU-", 4) == 0 || strncasecmp(name, "MIG-", 4) == 0)
        name += 4;
    if (strlen(name) != strlen(form))
        return NULL;
    for (size_t i = 0; form[i]; i++)
        if (!strchr(form[i] == '-' ? "-" : "0123456789abcdefABCDEF", name[i]))
            return NULL;
    return name;
}

bool inventory_name_is_valid(const char *name) {
    return text_find("cpu,gpu,all", name) >= 0 || ordinal_of(name) >= 0 || uuid_digits(name);
}

static device_list all_gpus;
static char *why_no_gpu;

static status discover(void) {
#ifdef HAVE_CUDA
    status outcome = cuda_discover(&all_gpus);
#else
    status outcome = fail(STATUS_UNSUPPORTED, "this build measures CPUs only (install the CUDA "
                                              "Toolkit, then build again)");
#endif
    if (outcome != STATUS_UNSUPPORTED)
        return outcome;
    why_no_gpu = xstrdup(error_text());
    int on_bus = host_nvidia_gpus("");
    if (on_bus == 0)
        return STATUS_OK;
    return fail(STATUS_FAILED,
                "the PCI bus has %d NVIDIA GPU%s out of reach: %s; -b cpu measures the CPU instead",
                on_bus, on_bus == 1 ? "" : "s", why_no_gpu);
}

status inventory_gpus(const device_list **gpus) {
    static bool tried;
    static status_keeper outcome;
    if (!tried)
        status_keep(&outcome, discover());
    tried = true;
    *gpus = &all_gpus;
    return status_kept(&outcome);
}

const char *inventory_why_no_gpu(void) {
    return why_no_gpu;
}

static bool is_named(const device *gpu, const char *name) {
    const char *wanted = uuid_digits(name), *own = uuid_digits(gpu->uuid);
    return text_find("gpu,all", name) >= 0 || ordinal_of(name) == gpu->ordinal ||
           (wanted && own && strcasecmp(wanted, own) == 0);
}

static status select_one(const char *name, device_list *selected) {
    bool with_cpu = text_find("cpu,all", name) >= 0, found = with_cpu;
    if (with_cpu)
        device_list_add(selected, cpu_device());
    if (strcasecmp(name, "cpu") == 0)
        return STATUS_OK;
    const device_list *gpus;
    status outcome = inventory_gpus(&gpus);
    for (size_t i = 0; outcome == STATUS_OK && i < gpus->count; i++)
        if (is_named(gpus->items[i], name)) {
            device_list_add(selected, gpus->items[i]);
            found = true;
        }
    if (outcome != STATUS_OK || found)
        return outcome;
    if (gpus->count == 0)
        return fail(STATUS_FAILED, "no device '%s': %s", name,
                    why_no_gpu ? why_no_gpu : "the driver offers no GPU");
    return fail(STATUS_FAILED, "no device '%s': the driver offers %zu GPU%s, numbered from 0", name,
                gpus->count, gpus->count == 1 ? "" : "s");
}

status inventory_select(const json_t *names, device_list *selected) {
    status outcome = STATUS_OK;
    if (json_array_size(names) == 0) {
        const device_list *gpus;
        outcome = inventory_gpus(&gpus);
        return outcome == STATUS_OK ? select_one(gpus->count ? "gpu" : "cpu", selected) : outcome;
    }
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(names); i++)
        outcome = select_one(json_string_value(json_array_get(names, i)), selected);
    return outcome;
}
