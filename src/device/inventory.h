/* The machine's devices, and the ones that a user's names select. */
#pragma once

#include "device/device.h"

/* Whether `name` has the form of a --device entry. Starts no driver. */
bool inventory_name_is_valid(const char *name);
/* Starts each vendor's driver, once, and lists every GPU. No GPU and no driver is success with an
 * empty list. A broken driver, or a GPU on the PCI bus that cannot be reached, is an error. */
MUST_CHECK status inventory_gpus(const device_list **gpus);
/* Adds the devices that a JSON list of names selects; for none, every GPU, or else the CPU. Naming
 * the CPU alone leaves the driver unstarted. The caller frees `selected->items`. */
MUST_CHECK status inventory_select(const json_t *names, device_list *selected);
/* These two start the drivers as well. The first is NULL if the vendor has no GPU here. The second
 * gives the driver's version and file, for the caller to free, or says why it offers no GPU. */
const device *inventory_first_gpu(vendor_id owner);
MUST_CHECK status inventory_describe_driver(vendor_id owner, char **description);
/* The GPUs of all vendors that the PCI bus shows, whether or not a driver offers them. */
int inventory_gpus_on_bus(void);
