/* Finds the machine's devices, and selects among them by the names that a user gives. */
#pragma once

#include "device/device.h"

/* Returns whether `name` has the form of a --device entry. It starts no driver. */
bool inventory_name_is_valid(const char *name);
/* Starts each vendor's driver, once, and lists every GPU. A machine with no GPU and no driver gives
 * an empty list. A broken driver is an error, and so is a GPU on the PCI bus that cannot be
 * reached. */
MUST_CHECK status inventory_gpus(const device_list **gpus);
/* Adds the devices that a JSON list of names selects. An empty list selects every GPU, or the CPU
 * if there is none. Naming only the CPU starts no driver. The caller frees `selected->items`. */
MUST_CHECK status inventory_select(const json_t *names, device_list *selected);
/* Starts the drivers, and returns the vendor's first GPU, or NULL if it has none here. */
const device *inventory_first_gpu(vendor_id owner);
/* Starts the drivers, and gives the version and file of the vendor's driver, for the caller to
 * free. If that driver offers no GPU, the error says why. */
MUST_CHECK status inventory_describe_driver(vendor_id owner, char **description);
/* Counts the GPUs of all vendors on the PCI bus, whether or not a driver offers them. */
int inventory_gpus_on_bus(void);
