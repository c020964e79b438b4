/* Reads the facts that identify a GPU and describe how it is installed, from NVML and sysfs. */
#pragma once

#include "device/device.h"

/* Adds these facts to the device. One that is unavailable is null, never 0.
 *   serial, part_number, module_id, vbios, driver, power_limit_w, default_power_limit_w
 *   virtualization                   "none", "passthrough" or "vgpu"
 *   host_link                        "pcie" or "c2c"
 *   pcie_card_gen, pcie_card_width   what the card's link supports
 *   pcie_max_gen, pcie_max_width     what it supports in this slot
 *   pcie_root_gen, pcie_root_width   what the link at the CPU supports
 *   pcie_path_hidden                 whether a hypervisor hides the link at the CPU */
void nvml_identify(device *gpu);
