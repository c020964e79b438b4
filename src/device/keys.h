/* Declares the keys under which a device describes itself to the layers above. record/keys.h has
 * the keys of results and runs.
 *
 * A key that two folders share is declared once, so that a misspelt one does not compile. Each row
 * gives the constant, the name in saved files and the unit. The unit is "" for a count, a flag or a
 * text. A name that several kinds of object use is listed only once, under the first of them. */
#pragma once

/* These are the keys of a device's entry (see device_describe), including its facts. */
#define DEVICE_KEYS(KEY)                                                                        \
    KEY(KEY_ID, "id", "")                                                                       \
    KEY(KEY_NAME, "name", "")                                                                   \
    KEY(KEY_KIND, "kind", "") /* "cpu" or "gpu"; findings also have a kind */                   \
    KEY(KEY_UUID, "uuid", "")                                                                   \
    KEY(KEY_PCI, "pci", "")                                                                     \
    KEY(KEY_FAULT, "fault", "") /* why the device cannot be used */                             \
    KEY(KEY_MEMORY_BYTES, "memory_bytes", "B")                                                  \
    KEY(KEY_CACHE_BYTES, "cache_bytes", "B") /* of the last level */                            \
    KEY(KEY_UNITS, "units", "")              /* SMs, or the cores that this process may use */  \
    KEY(KEY_MAX_CLOCK_MHZ, "max_clock_mhz", "MHz")                                              \
    KEY(KEY_PEAK_GBS, "peak_gbs", "GB/s") /* of the memory */                                   \
    KEY(KEY_CORES, "cores", "")                                                                 \
    KEY(KEY_CPU_QUOTA, "cpu_quota", "") /* the CPUs that the cgroup allows */                   \
    KEY(KEY_COMPUTE_CAPABILITY, "compute_capability", "")                                       \
    KEY(KEY_DRIVER, "driver", "")           /* its version */                                   \
    KEY(KEY_CUDA_DRIVER, "cuda_driver", "") /* the newest CUDA that the driver runs */          \
    KEY(KEY_SERIAL, "serial", "")                                                               \
    KEY(KEY_PART_NUMBER, "part_number", "")                                                     \
    KEY(KEY_VBIOS, "vbios", "")                                                                 \
    KEY(KEY_MODULE_ID, "module_id", "") /* the GPU's place on its board */                      \
    KEY(KEY_MIG, "mig", "")             /* whether the device is a slice of a GPU */            \
    KEY(KEY_VIRTUALIZATION, "virtualization", "")                                               \
    KEY(KEY_POWER_LIMIT_W, "power_limit_w", "W")                                                \
    KEY(KEY_DEFAULT_POWER_LIMIT_W, "default_power_limit_w", "W")                                \
    KEY(KEY_HOST_LINK, "host_link", "")         /* how the GPU is attached to the CPU */        \
    KEY(KEY_PCIE_CARD_GEN, "pcie_card_gen", "") /* the most that the card supports */           \
    KEY(KEY_PCIE_CARD_WIDTH, "pcie_card_width", "")                                             \
    KEY(KEY_PCIE_MAX_GEN, "pcie_max_gen", "") /* the most that the card and its slot support */ \
    KEY(KEY_PCIE_MAX_WIDTH, "pcie_max_width", "")                                               \
    KEY(KEY_PCIE_ROOT_GEN, "pcie_root_gen", "") /* the most that the root port supports */      \
    KEY(KEY_PCIE_ROOT_WIDTH, "pcie_root_width", "")                                             \
    KEY(KEY_PCIE_PATH_HIDDEN, "pcie_path_hidden", "") /* the links above the GPU cannot be seen */

/* These are the keys of one sample of the sensors, or of the summary of many. */
#define SENSOR_KEYS(KEY)                                                                        \
    KEY(KEY_CLOCK_MHZ, "clock_mhz", "MHz")                                                      \
    KEY(KEY_MEMORY_CLOCK_MHZ, "memory_clock_mhz", "MHz")                                        \
    KEY(KEY_POWER_W, "power_w", "W")                                                            \
    KEY(KEY_TEMPERATURE_C, "temperature_c", "C")                                                \
    KEY(KEY_MEMORY_TEMPERATURE_C, "memory_temperature_c", "C")                                  \
    KEY(KEY_PCIE_GEN, "pcie_gen", "")                                                           \
    KEY(KEY_PCIE_WIDTH, "pcie_width", "")                                                       \
    KEY(KEY_THROTTLED, "throttled", "")                                                         \
    KEY(KEY_SAMPLES, "samples", "")                                                             \
    KEY(KEY_THROTTLE_SAMPLES, "throttle_samples", "") /* how many samples showed each reason */ \
    KEY(KEY_BUSY_CORES, "busy_cores", "")             /* cores that this process kept busy */

/* These are the keys of the report of health_stop, and of the readings in it. The schema in
 * docs/ explains each. */
#define HEALTH_KEYS(KEY)                                            \
    KEY(KEY_UNAVAILABLE, "unavailable", "")                         \
    KEY(KEY_LOST, "lost", "")                                       \
    KEY(KEY_NEEDS_RESET, "needs_reset", "")                         \
    KEY(KEY_UNREAD, "unread", "")                                   \
    KEY(KEY_XIDS, "xids", "")                                       \
    KEY(KEY_BEFORE, "before", "")                                   \
    KEY(KEY_AFTER, "after", "")                                     \
    KEY(KEY_TIME, "time", "")                                       \
    KEY(KEY_RECOVERY_ACTION, "recovery_action", "")                 \
    KEY(KEY_ECC_ENABLED, "ecc_enabled", "")                         \
    KEY(KEY_ECC_CORRECTED, "ecc_corrected", "")                     \
    KEY(KEY_ECC_UNCORRECTED, "ecc_uncorrected", "")                 \
    KEY(KEY_SRAM_THRESHOLD_EXCEEDED, "sram_threshold_exceeded", "") \
    KEY(KEY_REMAPPED_CORRECTED, "remapped_corrected", "")           \
    KEY(KEY_REMAPPED_UNCORRECTED, "remapped_uncorrected", "")       \
    KEY(KEY_REMAP_PENDING, "remap_pending", "")                     \
    KEY(KEY_REMAP_FAILED, "remap_failed", "")                       \
    KEY(KEY_RETIRED_PAGES, "retired_pages", "")                     \
    KEY(KEY_RETIREMENT_PENDING, "retirement_pending", "")           \
    KEY(KEY_PCIE_REPLAYS, "pcie_replays", "")                       \
    KEY(KEY_NVLINKS, "nvlinks", "")                                 \
    KEY(KEY_NVLINKS_UP, "nvlinks_up", "")                           \
    KEY(KEY_NVLINKS_DOWN, "nvlinks_down", "")                       \
    KEY(KEY_FABRIC, "fabric", "")                                   \
    KEY(KEY_OTHER_PROCESSES, "other_processes", "")

#define DECLARE_KEY(constant, name, unit) static const char constant[] = name;
DEVICE_KEYS(DECLARE_KEY)
SENSOR_KEYS(DECLARE_KEY)
HEALTH_KEYS(DECLARE_KEY)
