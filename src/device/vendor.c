#include "device/vendor.h"

#include "device/cpu/cpu_vendor.h"
#include "device/cuda/cuda_vendor.h"

#include <string.h>

const vendor vendors[] = {
    [VENDOR_CPU] = {.ops = &cpu_vendor_ops},
    [VENDOR_CUDA] = {.ops = IF_CUDA(&cuda_vendor_ops),
                     .id_prefix = "cuda",
                     .uuid_tags = "GPU-,MIG-",
                     .maker = "NVIDIA",
                     .pci_id = NVIDIA_PCI_ID,
                     .driver = "CUDA driver",
                     .toolkit = "CUDA Toolkit",
                     .hiding_variable = "CUDA_VISIBLE_DEVICES",
                     .ordering_variable = "CUDA_DEVICE_ORDER"},
};
REQUIRE_EVERY_VENDOR(vendors);

bool vendor_is_gpu_id(const char *id) {
    for (vendor_id each = FIRST_GPU_VENDOR; id && each < VENDOR_COUNT; each++) {
        size_t length = strlen(vendors[each].id_prefix);
        if (strncmp(id, vendors[each].id_prefix, length) == 0 && id[length] == ':')
            return true;
    }
    return false;
}
