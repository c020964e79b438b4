/* GPUDirect Storage, through cuFile. cuFile reports success even when it goes through the host, so
 * the route is read from its counters. */
#pragma once

#include "transfer/disk/cuda/cufile_library.h"
#include "transfer/disk/direct.h"

extern const direct_storage gds_storage;
