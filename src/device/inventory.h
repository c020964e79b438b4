/* The machine's devices, and the ones that a user's names select. */
#pragma once

#include "device/device.h"

/* Whether `name` has the form of a --device entry. Starts no driver. */
bool inventory_name_is_valid(const char *name);
/* Starts the driver, once, and lists every GPU. No GPU and no driver is success with an empty
 * list. A broken driver, or a GPU on the PCI bus that cannot be reached, is an error. */
MUST_CHECK status inventory_gpus(const device_list **gpus);
/* Adds the devices that a JSON list of names selects; for none, every GPU, or else the CPU. Naming
 * the CPU alone leaves the driver unstarted. The caller frees `selected->items`. */
MUST_CHECK status inventory_select(const json_t *names, device_list *selected);
/* After inventory_gpus found none and no fault: why, such as a missing driver. Otherwise NULL. */
const char *inventory_why_no_gpu(void);
