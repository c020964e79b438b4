#include "transfer/disk/direct.h"

#include "transfer/disk/cuda/gds.h"

static const struct {
    const direct_storage *storage;
    optional_library library;
} storages[] = {
    [VENDOR_CPU] = {.storage = NULL},
    [VENDOR_CUDA] = {.storage = IF_CUDA(&gds_storage),
                     .library = {"cuFile", IF_CUDA(cufile_probe),
                                 "this gemmbench was built without the CUDA Toolkit"}},
};
REQUIRE_EVERY_VENDOR(storages);

const direct_storage *direct_storage_of(vendor_id owner) {
    return storages[owner].storage;
}

const optional_library *direct_storage_library(vendor_id owner) {
    return &storages[owner].library;
}

void direct_storage_configure(void) {
    for (vendor_id each = VENDOR_CPU; each < VENDOR_COUNT; each++)
        if (storages[each].storage)
            storages[each].storage->configure();
}
