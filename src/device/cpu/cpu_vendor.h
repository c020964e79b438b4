/* The vendor operations for the CPU, which read its sensors. */
#pragma once

#include "device/vendor.h"

extern const vendor_ops cpu_vendor_ops;
