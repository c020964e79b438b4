/* Lists the vendors whose devices gemmbench drives, and how each one's devices are named, found and
 * watched. The CPU counts as a vendor. Every build knows every vendor, so that it can read any
 * saved file and notices GPUs that it cannot drive. A vendor's code is built only if its toolkit is
 * found.
 *
 * A feature that has code for each vendor chooses it from one table:
 *
 *     static comparer *const comparers[] = {
 *         [VENDOR_CPU] = compare_on_host,
 *         [VENDOR_CUDA] = IF_CUDA(cuda_ring_compare),
 *     };
 *     REQUIRE_EVERY_VENDOR(comparers);
 *
 * A vendor that is not built has no devices, so `comparers[target->vendor]` is never NULL. */
#pragma once

#include "base/alloc.h"
#include "base/library.h"
#include "base/status.h"
#include "device/sensors_sample.h"

/* A new vendor goes last. The build then stops at each table that lacks its row. */
typedef enum vendor_id { VENDOR_CPU, VENDOR_CUDA, VENDOR_COUNT } vendor_id;
#define FIRST_GPU_VENDOR VENDOR_CUDA

/* The help and messages use these to show the form of each vendor's ids, and the id of its first
 * GPU. */
#define GPU_ID_FORMS "cuda:N"
#define FIRST_GPU_IDS "cuda:0"

#ifdef HAVE_CUDA
#define IF_CUDA(implementation) (implementation)
#else
#define IF_CUDA(implementation) NULL
#endif

#define REQUIRE_EVERY_VENDOR(table) \
    _Static_assert(COUNT_OF(table) == VENDOR_COUNT, #table " needs a row for each vendor")

struct device;
struct device_list;
struct health_watch;

/* Any of these operations may hang on a broken device, so the main thread calls none of them. */
typedef struct vendor_ops {
    /* Adds facts to the device, such as its serial number, VBIOS, driver and power limit. */
    void (*identify)(struct device *subject);
    /* Takes one sample. `history` is what open_sensors returned, or NULL. */
    sensor_sample (*read_sensors)(const struct device *subject, void *history);
    /* These two are optional. They keep the history for readings that depend on the previous
     * one. */
    void *(*open_sensors)(void);
    void (*close_sensors)(void *history);
    optional_library sensor_library;

    /* These three are optional. See health.h. */
    struct health_watch *(*start_health)(const struct device *subject);
    json_t *(*poll_health)(struct health_watch *watch, bool with_counters);
    json_t *(*stop_health)(struct health_watch *watch);

    /* Only GPU vendors have the last two. The inventory calls `discover` once, and then gives each
     * GPU its id. It returns STATUS_UNSUPPORTED if no driver is installed or the driver sees no
     * GPU, and STATUS_FAILED, with the cause and its remedy, if the driver is broken. A GPU that
     * cannot be queried is listed with its `fault` set. */
    status (*discover)(struct device_list *gpus);
    /* Returns the driver's version and file, for the caller to free. It may be called only after
     * `discover` has succeeded. */
    char *(*describe_driver)(void);
} vendor_ops;

/* The CPU's row has only `ops`. */
typedef struct vendor {
    const vendor_ops *ops; /* NULL if this build lacks the vendor's code */
    const char *id_prefix; /* its GPUs are PREFIX:N */
    const char *uuid_tags; /* the prefixes that its UUIDs may have, separated by commas */
    const char *maker;
    int pci_id;
    const char *driver, *toolkit; /* the names that messages use for them */
    /* These environment variables hide some of its GPUs, and renumber them. */
    const char *hiding_variable, *ordering_variable;
} vendor;

extern const vendor vendors[];

/* Returns whether `id` names one GPU of any vendor, unlike "cpu", "host" or "gpu". It needs no
 * driver, so it also works for saved results. `id` may be NULL. */
bool vendor_is_gpu_id(const char *id);
