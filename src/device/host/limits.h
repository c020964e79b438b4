/* What the host really offers this process, cgroup (v1 and v2) limits included. `root` is the
 * folder that holds proc/ and sys/: "" on a running system. */
#pragma once

#include <stdint.h>

/* Bytes that can be used without swapping or being killed; UINT64_MAX if nothing says. */
uint64_t host_free_memory(const char *root);
/* CPUs' worth of time under the tightest quota; infinity if there is none. */
double host_cpu_quota(const char *root);
/* The display and 3D controllers on the PCI bus that have this vendor id. */
int host_gpus_on_bus(const char *root, int pci_id);
/* One thread a core, but no more than the quota keeps busy. */
int host_default_threads(int cores, double quota);
