/* Finds how much memory and CPU time the host offers this process, including the limits of cgroups
 * (v1 and v2). `root` is the folder that holds proc/ and sys/, which is "" on a running system. */
#pragma once

#include <stdint.h>

/* Returns the bytes that can be used without swapping or being killed, or UINT64_MAX if that is
 * unknown. */
uint64_t host_free_memory(const char *root);
/* Returns the tightest CPU quota as a number of CPUs, or infinity if there is none. */
double host_cpu_quota(const char *root);
/* Returns one thread for each core, but no more than the quota can keep busy. */
int host_default_threads(int cores, double quota);
