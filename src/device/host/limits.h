/* What the host really offers this process, cgroup (v1 and v2) limits included. `root` is the
 * folder that holds proc/ and sys/: "" on a running system. */
#pragma once

#include <stdint.h>

/* Bytes that can be used without swapping or being killed; UINT64_MAX if nothing says. */
uint64_t host_free_memory(const char *root);
/* CPUs' worth of time under the tightest quota; infinity if there is none. */
double host_cpu_quota(const char *root);
/* NVIDIA display and 3D controllers on the PCI bus. */
int host_nvidia_gpus(const char *root);
/* One thread a core, but no more than the quota keeps busy. */
int host_default_threads(int cores, double quota);
