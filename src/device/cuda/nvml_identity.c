#include "device/cuda/nvml_identity.h"

#include "device/cuda/cuda_vendor.h"
#include "device/cuda/nvml_library.h"
#include "device/host/pcie_path.h"

#include <math.h>

#define TEXT_CAPACITY 96

static json_t *integer_or_null(double reading) {
    return isnan(reading) ? json_null() : json_integer((json_int_t)reading);
}

static json_t *read_text(nvmlReturn_t (*call)(nvmlDevice_t, char *, unsigned), nvmlDevice_t board) {
    char text[TEXT_CAPACITY] = "";
    bool known = call && call(board, text, sizeof text - 1) == NV_SUCCESS && *text;
    return value_text(known ? text : NULL);
}

/* The maximum link width that NVML reports should be limited by the slot, but is often just the
 * card's own. */
static void identify_path(device *gpu, double widest, bool in_guest) {
    pcie_path path = pcie_path_read("", gpu->pci, NVIDIA_PCI_ID);
    if (in_guest) /* pcie_path_read detects a hypervisor only on x86, so NVML is believed too. */
        path = (pcie_path){path.card_width, NAN, NAN, NAN, true};
    props_set(gpu->facts, KEY_PCIE_CARD_WIDTH, integer_or_null(path.card_width));
    props_set(gpu->facts, KEY_PCIE_MAX_WIDTH,
              integer_or_null(path.slot_width < widest ? path.slot_width : widest));
    props_set(gpu->facts, KEY_PCIE_ROOT_GEN, integer_or_null(path.root_generation));
    props_set(gpu->facts, KEY_PCIE_ROOT_WIDTH, integer_or_null(path.root_width));
    props_set_bool(gpu->facts, KEY_PCIE_PATH_HIDDEN, path.hidden);
}

void nvml_identify(device *gpu) {
    nvml_gpu found;
    bool readable = nvml_gpu_find(gpu, &found) == STATUS_OK;
    const nvml_calls none = {0}, *calls = readable ? &nvml : &none;
    nvmlDevice_t board = found.board;
    json_t *facts = gpu->facts;
    char version[TEXT_CAPACITY] = "";
    bool known = calls->nvmlSystemGetDriverVersion &&
                 calls->nvmlSystemGetDriverVersion(version, sizeof version - 1) == NV_SUCCESS;
    props_set_text(facts, KEY_DRIVER, known ? version : NULL);
    props_set(facts, KEY_SERIAL, read_text(calls->nvmlDeviceGetSerial, board));
    props_set(facts, KEY_PART_NUMBER, read_text(calls->nvmlDeviceGetBoardPartNumber, board));
    props_set(facts, KEY_MODULE_ID,
              integer_or_null(nvml_number(calls->nvmlDeviceGetModuleId, board)));
    props_set(facts, KEY_VBIOS, read_text(calls->nvmlDeviceGetVbiosVersion, board));
    props_set_real(facts, KEY_POWER_LIMIT_W,
                   nvml_positive(nvml_number(calls->nvmlDeviceGetEnforcedPowerLimit, board)) / 1e3);
    props_set_real(
        facts, KEY_DEFAULT_POWER_LIMIT_W,
        nvml_positive(nvml_number(calls->nvmlDeviceGetPowerManagementDefaultLimit, board)) / 1e3);
    bool c2c = readable && nvml_field(board, NV_FIELD_C2C_LINKS) > 0;
    props_set_text(facts, KEY_HOST_LINK, c2c ? "c2c" : readable ? "pcie" : NULL);
    props_set(facts, KEY_PCIE_CARD_GEN,
              integer_or_null(
                  nvml_positive(nvml_number(calls->nvmlDeviceGetGpuMaxPcieLinkGeneration, board))));
    props_set(facts, KEY_PCIE_MAX_GEN,
              integer_or_null(
                  nvml_positive(nvml_number(calls->nvmlDeviceGetMaxPcieLinkGeneration, board))));
    double mode = nvml_number(calls->nvmlDeviceGetVirtualizationMode, board);
    const char *guest = mode == NV_PASSTHROUGH ? "passthrough" : mode == NV_VGPU ? "vgpu" : NULL;
    props_set_text(facts, KEY_VIRTUALIZATION, guest || isnan(mode) ? guest : "none");
    identify_path(gpu, nvml_positive(nvml_number(calls->nvmlDeviceGetMaxPcieLinkWidth, board)),
                  guest != NULL);
}
