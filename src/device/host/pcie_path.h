/* What sysfs knows of the links between a GPU and the CPU. A GPU's driver sees only its own. */
#pragma once

#include <stdbool.h>

/* What each link can do, not what it does now. NaN where unknown. */
typedef struct pcie_path {
    double card_width, slot_width;
    double root_generation, root_width; /* of the link at the CPU */
    bool hidden;                        /* by a hypervisor, whose ports are made up */
} pcie_path;

/* Nothing is known unless the device at that address has that vendor id. `root` is the folder that
 * holds proc/ and sys/: "" on a running system. */
pcie_path pcie_path_read(const char *root, const char *address, int pci_id);
/* GB/s of one lane in one direction, after line coding; NaN for an unknown generation. */
double pcie_lane_gbs(double generation);
