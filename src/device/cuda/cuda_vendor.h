/* The vendor operations for NVIDIA: the CUDA driver finds the GPUs, and NVML watches them. */
#pragma once

#include "device/vendor.h"

enum { NVIDIA_PCI_ID = 0x10de };

extern const vendor_ops cuda_vendor_ops;
