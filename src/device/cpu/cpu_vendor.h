/* The CPU's row of the vendor table. */
#pragma once

#include "device/vendor.h"

extern const vendor_ops cpu_vendor_ops;
