/* Cores, caches and NUMA nodes, from hwloc, loaded on first use. Safe from any thread. Binding is
 * advice: where the system refuses it, these return false and the work goes on unbound. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Physical cores in the affinity mask that the process started with. */
int topology_cores(void);
const char *topology_cpu_name(void);
/* One data cache of level 1 to 3; 0 if unknown. */
uint64_t topology_cache_bytes(int level);
/* The same, divided among the cores that share it. */
uint64_t topology_core_cache_bytes(int level);
/* All the last-level caches above this process's cores; 0 if unknown. */
uint64_t topology_total_cache_bytes(void);

/* Writes up to `capacity` numbers of the NUMA nodes that have memory and cores for this process,
 * and returns how many there are. */
int topology_nodes(int *nodes, int capacity);
/* The NUMA node nearest a PCI address, or -1. */
int topology_pci_node(const char *pci);

/* Bind the calling thread, within the process's mask. Threads that it starts inherit that. */
bool topology_bind_node(int node);
bool topology_bind_cores(int first, int count); /* counted as topology_cores counts */
/* Physical cores in the calling thread's own mask, and binding to one of them. */
int topology_thread_cores(void);
bool topology_bind_thread_core(int index);
/* Moves the calling thread to such a core, and leaves its mask as it was. */
bool topology_visit_thread_core(int index);
/* Places untouched pages on a node. */
bool topology_bind_memory(void *memory, size_t bytes, int node);
