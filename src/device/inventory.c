#include "device/inventory.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "device/cpu/cpu.h"
#include "device/host/pcie_path.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Returns N for a name of the form PREFIX:N, PREFIXN or N, and otherwise -1. */
static int ordinal_of(const vendor *owner, const char *name) {
    size_t length = strlen(owner->id_prefix);
    if (strncasecmp(name, owner->id_prefix, length) == 0)
        name += length + (name[length] == ':');
    int64_t ordinal;
    return parse_count(name, &ordinal) && ordinal <= INT_MAX ? (int)ordinal : -1;
}

/* Returns the digits of a UUID, which may have one of the vendor's tags before them. Returns NULL
 * if the name is not a UUID. */
static const char *uuid_digits(const vendor *owner, const char *name) {
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    if (strlen(name) < strlen(form))
        return NULL;
    int tag_length = (int)(strlen(name) - strlen(form));
    const char *digits = name + tag_length;
    for (size_t i = 0; form[i]; i++)
        if (!strchr(form[i] == '-' ? "-" : "0123456789abcdefABCDEF", digits[i]))
            return NULL;
    char *tag = xformat("%.*s", tag_length, name);
    bool is_known = tag_length == 0 || text_find(owner->uuid_tags, tag) >= 0;
    free(tag);
    return is_known ? digits : NULL;
}

bool inventory_name_is_valid(const char *name) {
    for (vendor_id each = FIRST_GPU_VENDOR; each < VENDOR_COUNT; each++)
        if (ordinal_of(&vendors[each], name) >= 0 || uuid_digits(&vendors[each], name))
            return true;
    return text_find("cpu,gpu,all", name) >= 0;
}

int inventory_gpus_on_bus(void) {
    int count = 0;
    for (vendor_id each = FIRST_GPU_VENDOR; each < VENDOR_COUNT; each++)
        count += pcie_count_gpus("", vendors[each].pci_id);
    return count;
}

static device_list all_gpus;
/* This holds the outcome of each vendor's discovery. STATUS_UNSUPPORTED is not a fault: its text
 * says why the vendor has no GPU here. */
static status_keeper discoveries[VENDOR_COUNT];

static status discover(const vendor *owner) {
    size_t first = all_gpus.count;
    status outcome = owner->ops
                         ? owner->ops->discover(&all_gpus)
                         : fail(STATUS_UNSUPPORTED,
                                "this build measures CPUs only (install the %s, then build again)",
                                owner->toolkit);
    for (size_t i = first; i < all_gpus.count; i++) {
        device *gpu = all_gpus.items[i];
        snprintf(gpu->id, sizeof gpu->id, "%s:%d", owner->id_prefix, gpu->ordinal);
    }
    int on_bus = outcome == STATUS_UNSUPPORTED ? pcie_count_gpus("", owner->pci_id) : 0;
    if (on_bus == 0)
        return outcome;
    return fail(STATUS_FAILED,
                "the PCI bus has %d %s GPU%s out of reach: %s; -b cpu measures the CPU instead",
                on_bus, owner->maker, on_bus == 1 ? "" : "s", error_text());
}

static void discover_once(void) {
    static bool tried;
    for (vendor_id each = FIRST_GPU_VENDOR; !tried && each < VENDOR_COUNT; each++)
        status_keep(&discoveries[each], discover(&vendors[each]));
    tried = true;
}

status inventory_gpus(const device_list **gpus) {
    discover_once();
    *gpus = &all_gpus;
    for (vendor_id each = FIRST_GPU_VENDOR; each < VENDOR_COUNT; each++)
        if (discoveries[each].first != STATUS_OK && discoveries[each].first != STATUS_UNSUPPORTED)
            return status_kept(&discoveries[each]);
    return STATUS_OK;
}

const device *inventory_first_gpu(vendor_id owner) {
    discover_once();
    for (size_t i = 0; i < all_gpus.count; i++)
        if (all_gpus.items[i]->vendor == owner)
            return all_gpus.items[i];
    return NULL;
}

status inventory_describe_driver(vendor_id owner, char **description) {
    discover_once();
    status outcome = status_kept(&discoveries[owner]);
    if (outcome == STATUS_OK)
        *description = vendors[owner].ops->describe_driver();
    return outcome;
}

static bool is_named(const device *gpu, const char *name) {
    const vendor *owner = &vendors[gpu->vendor];
    const char *wanted = uuid_digits(owner, name), *own = uuid_digits(owner, gpu->uuid);
    return text_find("gpu,all", name) >= 0 || ordinal_of(owner, name) == gpu->ordinal ||
           (wanted && own && strcasecmp(wanted, own) == 0);
}

static status fail_for_lack_of_gpus(const char *name) {
    char *reasons = NULL;
    for (vendor_id each = FIRST_GPU_VENDOR; each < VENDOR_COUNT; each++)
        text_append(&reasons, "; ", discoveries[each].text);
    status outcome = fail(STATUS_FAILED, "no device '%s': %s", name, reasons);
    free(reasons);
    return outcome;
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
        return fail_for_lack_of_gpus(name);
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
