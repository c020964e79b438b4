#include "device/host/limits.h"

#include "base/alloc.h"
#include "base/text.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RESERVE_SHARE 0.1
#define LEAST_RESERVE_BYTES 0x1p28
#define MOST_RESERVE_BYTES 0x1p35

/* Finds the first line of a file that starts with `key`, which may be "", and returns number
 * `index` (from 0) after the key. Returns NaN if there is no such file or number, as when a limit
 * is "max". */
static double read_number(const char *folder, const char *name, const char *key, int index) {
    char *path = xformat("%s/%s", folder, name), line[256];
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return NAN;
    double number = NAN;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *at = line + strlen(key), *end;
        for (; index >= 0; index--, at = end) {
            number = (double)strtoll(at, &end, 0);
            if (end == at)
                number = NAN;
        }
        break;
    }
    return fclose(file) == 0 ? number : NAN;
}

/* Such a function returns what one cgroup allows, or NaN if it sets no limit. */
typedef double cgroup_limit(const char *folder);

/* Page cache that is not in use counts as free: the kernel reclaims it before it kills. */
static double memory_left(const char *folder, const char *limit, const char *used,
                          const char *cache_key) {
    return read_number(folder, limit, "", 0) - fmax(0, read_number(folder, used, "", 0)) +
           fmax(0, read_number(folder, "memory.stat", cache_key, 0));
}

static double cgroup_memory(const char *folder) {
    return fmin(memory_left(folder, "memory.max", "memory.current", "inactive_file "),
                memory_left(folder, "memory.limit_in_bytes", "memory.usage_in_bytes",
                            "total_inactive_file "));
}

static double reserve_of(double total_bytes) {
    return fmin(fmax(RESERVE_SHARE * total_bytes, LEAST_RESERVE_BYTES), MOST_RESERVE_BYTES);
}

static double cgroup_spare_memory(const char *folder) {
    return cgroup_memory(folder) -
           reserve_of(fmin(read_number(folder, "memory.max", "", 0),
                           read_number(folder, "memory.limit_in_bytes", "", 0)));
}

static double cgroup_cpus(const char *folder) {
    double v2 = read_number(folder, "cpu.max", "", 0) / read_number(folder, "cpu.max", "", 1);
    double v1 = read_number(folder, "cpu.cfs_quota_us", "", 0) /
                read_number(folder, "cpu.cfs_period_us", "", 0);
    return v2 > 0 ? v2 : v1 > 0 ? v1 : NAN;
}

/* Returns the tightest limit of a cgroup and its ancestors. In a container the cgroup's path may
 * not exist, because the mount shows only its last part. The walk then finds the limit at the top
 * of the mount. */
static double least_on_path(const char *mount, char *path, cgroup_limit *limit) {
    double least = INFINITY;
    for (char *cut = path + strlen(path); cut; cut = strrchr(path, '/')) {
        *cut = '\0';
        char *folder = xformat("%s%s", mount, path);
        least = fmin(least, limit(folder));
        free(folder);
    }
    return least;
}

static double least_of_cgroups(const char *root, const char *controller, cgroup_limit *limit) {
    char *name = xformat("%s/proc/self/cgroup", root), line[4096];
    FILE *file = fopen(name, "re");
    free(name);
    if (!file)
        return INFINITY;
    double least = INFINITY;
    while (fgets(line, sizeof line, file)) { /* A line is number:controllers:path. */
        char *path = line;
        line[strcspn(line, "\n")] = '\0';
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (!path || (*controllers && text_find(controllers, controller) < 0))
            continue;
        char *mount = xformat("%s/sys/fs/cgroup/%s", root, controllers);
        least = fmin(least, least_on_path(mount, path, limit));
        free(mount);
    }
    (void)fclose(file); /* The file was only read, so a failure loses nothing. */
    return least;
}

uint64_t host_free_memory(const char *root) {
    double bytes = fmin(1024 * read_number(root, "proc/meminfo", "MemAvailable:", 0),
                        least_of_cgroups(root, "memory", cgroup_memory));
    return bytes < 0x1p62 ? (uint64_t)fmax(bytes, 0) : UINT64_MAX;
}

/* On a GH200 or GB200 the operating system manages each GPU's memory as a NUMA node without CPUs,
 * unless the driver's CDMM mode is on (NVIDIA's notes on nvmlDeviceGetMemoryInfo_v2, and
 * TensorRT-LLM's examples/wide_ep/README.md). /proc/meminfo counts such nodes, so a test that took
 * most of its figure would spill into the GPUs. */
static double free_on_nodes_without_cpus(const char *root) {
    char *pattern = xformat("%s/sys/devices/system/node/node[0-9]*", root);
    glob_t nodes = {0};
    bool listed = glob(pattern, 0, NULL, &nodes) == 0;
    double bytes = 0;
    for (size_t i = 0; listed && i < nodes.gl_pathc; i++) {
        const char *folder = nodes.gl_pathv[i];
        char *key = xformat("Node %s MemFree:", strrchr(folder, '/') + strlen("/node"));
        if (isnan(read_number(folder, "cpulist", "", 0)))
            bytes += 1024 * fmax(0, read_number(folder, "meminfo", key, 0));
        free(key);
    }
    globfree(&nodes);
    free(pattern);
    return bytes;
}

double host_spare_memory(const char *root) {
    double of_host = 1024 * read_number(root, "proc/meminfo", "MemAvailable:", 0) -
                     free_on_nodes_without_cpus(root) -
                     reserve_of(1024 * read_number(root, "proc/meminfo", "MemTotal:", 0));
    return fmax(0, fmin(of_host, least_of_cgroups(root, "memory", cgroup_spare_memory)));
}

double host_cpu_quota(const char *root) {
    return least_of_cgroups(root, "cpu", cgroup_cpus);
}

int host_default_threads(int cores, double quota) {
    return (int)fmax(1, fmin(cores, floor(quota)));
}
