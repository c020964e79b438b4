/* Whose devices gemmbench drives, the CPU included, and how each vendor's are named, found and
 * watched. Every build knows every vendor, so that it reads any saved file and notices GPUs that it
 * cannot drive. A vendor's code is built only where its toolkit is found.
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
#include "base/status.h"
#include "device/sensors_sample.h"

/* A new vendor goes last. The build then stops at each table that lacks its row. */
typedef enum vendor_id { VENDOR_CPU, VENDOR_CUDA, VENDOR_COUNT } vendor_id;
#define FIRST_GPU_VENDOR VENDOR_CUDA

/* For help and messages: the form of each vendor's ids, and its first GPU's. */
#define GPU_ID_FORMS "cuda:N"
#define FIRST_GPU_IDS "cuda:0"

#ifdef HAVE_CUDA
#define IF_CUDA(implementation) (implementation)
#else
#define IF_CUDA(implementation) NULL
#endif

#define REQUIRE_EVERY_VENDOR(table) \
    _Static_assert(COUNT_OF(table) == VENDOR_COUNT, #table " needs a row for each vendor")

/* A library that is opened at run time, as `gemmbench devices` lists it. One with no name is not
 * listed. */
typedef struct optional_library {
    const char *name;
    /* Loads it. Gives its version and file, for the caller to free, or says why not and how to get
     * it. NULL if this build lacks the code for it, which `not_built` then says. */
    status (*probe)(char **description);
    const char *not_built;
} optional_library;

struct device;
struct device_list;
struct health_watch;

/* Any of these may hang on a broken device, so the main thread calls none. */
typedef struct vendor_ops {
    /* Adds to the device's facts: serial, VBIOS, driver, power limit and the like. */
    void (*identify)(struct device *subject);
    /* `history` is what open_sensors gave, or NULL. */
    sensor_sample (*read_sensors)(const struct device *subject, void *history);
    /* Optional, where a reading depends on the one before it. */
    void *(*open_sensors)(void);
    void (*close_sensors)(void *history);
    optional_library sensor_library;

    /* Optional; see health.h. */
    struct health_watch *(*start_health)(const struct device *subject);
    json_t *(*stop_health)(struct health_watch *watch);

    /* The rest is for GPUs. The inventory calls `discover` once, and then gives each GPU its id. It
     * is STATUS_UNSUPPORTED where no driver is installed or it sees no GPU, and STATUS_FAILED, with
     * the cause and its remedy, where it is broken. A GPU that cannot be queried is listed with its
     * `fault`. */
    status (*discover)(struct device_list *gpus);
    /* Once it has found GPUs: the driver's version and file, for the caller to free. */
    char *(*describe_driver)(void);
} vendor_ops;

/* The CPU's row has only `ops`. */
typedef struct vendor {
    const vendor_ops *ops; /* NULL if this build lacks it */
    const char *id_prefix; /* its GPUs are PREFIX:N */
    const char *uuid_tags; /* what may stand before the digits of a UUID, with commas between */
    const char *maker;
    int pci_id;
    const char *driver, *toolkit; /* their names */
    /* The environment variables that hide some of its GPUs, and that renumber them. */
    const char *hiding_variable, *ordering_variable;
} vendor;

extern const vendor vendors[];

/* Whether it is the id of one GPU of any vendor, rather than "cpu", "host" or "gpu". It needs no
 * driver, so it serves for saved results. `id` may be NULL. */
bool vendor_is_gpu_id(const char *id);
