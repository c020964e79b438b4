#include "overview/libraries.h"

#include "device/inventory.h"
#include "fabric/collective/collective.h"
#include "fabric/probe.h"
#include "gemm/engines/engine.h"
#include "thread/watchdog.h"
#include "transfer/disk/direct.h"
#include "transfer/remote/transport.h"

#include <stdlib.h>

static const optional_library network_libraries[] = {
    {.name = "MPI", .probe = mpi_probe},
    {.name = "UCX", .probe = ucx_probe},
};

typedef struct listing {
    json_t *rows;
    status outcome; /* once the watchdog has stopped a probe, no other is tried */
    vendor_id vendor;
    const optional_library *library;
    char *description;
} listing;

static status probe_driver(void *argument) {
    listing *self = argument;
    return inventory_describe_driver(self->vendor, &self->description);
}

static status probe_library(void *argument) {
    listing *self = argument;
    if (!self->library->probe)
        return fail(STATUS_UNSUPPORTED, "%s", self->library->not_built);
    return self->library->probe(&self->description);
}

static void add_row(listing *self, const char *name, worker_job *probe) {
    status outcome = watchdog_call(name, "loading", probe, self);
    if (outcome == STATUS_STOPPED) {
        self->outcome = outcome;
        return;
    }
    json_t *row = json_object();
    props_set_text(row, KEY_LIBRARY, name);
    props_set_bool(row, "loaded", outcome == STATUS_OK);
    props_set_text(row, "detail", outcome == STATUS_OK ? self->description : error_text());
    list_add(self->rows, row);
    free(self->description);
    self->description = NULL;
}

static void add_library(listing *self, const optional_library *library) {
    if (self->outcome != STATUS_OK || !library->name)
        return;
    self->library = library;
    add_row(self, library->name, probe_library);
}

static void add_vendor(listing *self, vendor_id owner) {
    self->vendor = owner;
    if (vendors[owner].driver)
        add_row(self, vendors[owner].driver, probe_driver);
    for (const engine *const *each = engines_of(owner); *each; each++)
        add_library(self, &(*each)->library);
    if (vendors[owner].ops)
        add_library(self, &vendors[owner].ops->sensor_library);
    add_library(self, collective_library(owner));
    add_library(self, direct_storage_library(owner));
}

status libraries_list(json_t *rows) {
    static listing self; /* a probe that hangs keeps it */
    self = (listing){.rows = rows};
    for (vendor_id each = VENDOR_CPU; self.outcome == STATUS_OK && each < VENDOR_COUNT; each++)
        add_vendor(&self, each);
    for (size_t i = 0; i < COUNT_OF(network_libraries); i++)
        add_library(&self, &network_libraries[i]);
    return self.outcome;
}
