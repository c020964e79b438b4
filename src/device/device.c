#include "device/device.h"

#include "base/alloc.h"
#include "base/units.h"
#include "device/host/limits.h"

#include <math.h>

/* This much stays free even when 100% is asked for, because the checking kernels need memory too,
 * and not all free memory can be allocated. */
#define SPARE_BYTES 0x1p22
#define SPARE_SHARE 0.005

device *device_create(vendor_id owner, const device_ops *ops) {
    device *self = xmalloc(sizeof *self);
    *self = (device){.ops = ops,
                     .vendor = owner,
                     .kind = owner == VENDOR_CPU ? DEVICE_CPU : DEVICE_GPU,
                     .uses_host_memory = owner == VENDOR_CPU,
                     .clock_mhz = NAN,
                     .peak_gbs = NAN,
                     .facts = json_object()};
    return self;
}

static void set_known_text(json_t *entry, const char *key, const char *text) {
    props_set_text(entry, key, *text ? text : NULL);
}

static void set_known_count(json_t *entry, const char *key, uint64_t count) {
    props_set(entry, key, count ? json_integer((json_int_t)count) : json_null());
}

json_t *device_describe(const device *self) {
    json_t *entry = json_object();
    props_set_text(entry, KEY_ID, self->id);
    props_set_text(entry, KEY_NAME, self->name);
    set_known_text(entry, KEY_UUID, self->uuid);
    props_set_text(entry, KEY_KIND, self->kind == DEVICE_CPU ? "cpu" : "gpu");
    set_known_text(entry, KEY_PCI, self->pci);
    set_known_count(entry, KEY_MEMORY_BYTES, self->memory_bytes);
    set_known_count(entry, KEY_CACHE_BYTES, self->cache_bytes);
    set_known_count(entry, KEY_UNITS, (uint64_t)self->units);
    props_set(entry, KEY_COMPUTE_CAPABILITY,
              self->capability ? json_sprintf("%d.%d", self->capability / 10, self->capability % 10)
                               : json_null());
    props_set_real(entry, KEY_MAX_CLOCK_MHZ, self->clock_mhz);
    props_set_real(entry, KEY_PEAK_GBS, self->peak_gbs);
    props_set_text(entry, KEY_FAULT, self->fault);
    json_t *facts = json_deep_copy(self->facts);
    require_zero(json_object_update_missing(entry, facts), "json_object_update_missing");
    json_decref(facts);
    return entry;
}

gpu_spec device_spec(const device *gpu) {
    return (gpu_spec){model_of(gpu->name), gpu->capability, gpu->units, gpu->clock_mhz};
}

/* NVIDIA's reference for cuMemGetInfo says that an integrated GPU shares its memory with the CPU,
 * and that the free memory is what the operating system calls free. That figure leaves out the page
 * cache, so on a GB10 it can be near zero with most of the memory available (as reported in
 * github.com/NVIDIA/cuQuantum/issues/215). The host's own figure therefore decides what fits. */
static status available_memory(device *self, uint64_t *bytes) {
    status outcome = self->ops->free_memory(self, bytes);
    uint64_t of_host =
        self->kind == DEVICE_GPU && self->uses_host_memory ? host_free_memory("") : UINT64_MAX;
    if (of_host != UINT64_MAX)
        *bytes = of_host < self->memory_bytes ? of_host : self->memory_bytes;
    return outcome;
}

status device_check_room(device *self, double bytes) {
    uint64_t free_bytes;
    status outcome = available_memory(self, &free_bytes);
    if (outcome != STATUS_OK || bytes <= (double)free_bytes)
        return outcome;
    return fail(STATUS_TOO_LARGE, "needs %.0f bytes (%s) of memory on %s, and %.0f (%s) are free",
                bytes, format_bytes(bytes).text, self->id, (double)free_bytes,
                format_bytes((double)free_bytes).text);
}

/* The share is of the driver's figure even on an integrated GPU, since NVIDIA does not promise that
 * more can be allocated. */
status device_fill_bytes(device *self, double percent, double *bytes) {
    uint64_t free_bytes = 0;
    status outcome = self->ops->free_memory(self, &free_bytes);
    double most = (double)free_bytes - fmax(SPARE_BYTES, SPARE_SHARE * (double)free_bytes);
    if (self->uses_host_memory)
        most = fmin(most, host_spare_memory(""));
    *bytes = floor(fmax(0, fmin((double)free_bytes * fmax(percent, 0) / 100, most)));
    return outcome;
}

unsigned char device_poison_byte(dtype type) {
    return dtype_precision(type) ? 0xff : 0x80;
}

void device_list_add(device_list *list, device *item) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return;
    list->items = xresize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = item;
}
