/* Reads from sysfs which GPUs are on the PCI bus, and which links lie between a GPU and the CPU. A
 * GPU's driver sees only the GPU's own link. `root` is the folder that holds proc/ and sys/, which
 * is "" on a running system. */
#pragma once

#include <stdbool.h>

/* A path holds what each link supports, not its current state. Unknown values are NaN. */
typedef struct pcie_path {
    double card_width, slot_width;
    double root_generation, root_width; /* for the link at the CPU */
    bool hidden;                        /* whether a hypervisor shows made-up ports instead */
} pcie_path;

/* Everything is unknown unless the device at `address` has the vendor id `pci_id`. */
pcie_path pcie_path_read(const char *root, const char *address, int pci_id);
/* Returns the GB/s of one lane in one direction, after line coding, or NaN for an unknown
 * generation. */
double pcie_lane_gbs(double generation);

/* Counts the display and 3D controllers on the bus that have the vendor id `pci_id`. */
int pcie_count_gpus(const char *root, int pci_id);
/* Whether this is a virtual machine, whose devices may be made up. */
bool pcie_is_under_hypervisor(const char *root);
