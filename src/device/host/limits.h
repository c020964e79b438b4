/* Finds how much memory and CPU time the host offers this process, including the limits of cgroups
 * (v1 and v2). `root` is the folder that holds proc/ and sys/, which is "" on a running system. */
#pragma once

#include <stdint.h>

/* Returns the bytes that can be used without swapping or being killed, or UINT64_MAX if that is
 * unknown. */
uint64_t host_free_memory(const char *root);
/* Returns the bytes that a test may take for itself and still leave the host a reserve, or infinity
 * if that is unknown. The reserve is a tenth of the host's memory or of a cgroup's limit, but from
 * 256 MiB to 32 GiB. It does not shrink as memory is used, so the answer falls to 0. */
double host_spare_memory(const char *root);
/* Returns the tightest CPU quota as a number of CPUs, or infinity if there is none. */
double host_cpu_quota(const char *root);
/* Returns one thread for each core, but no more than the quota can keep busy. */
int host_default_threads(int cores, double quota);
