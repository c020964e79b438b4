/* A device is a CPU or a GPU, used through one table of operations. vendor.h describes how other
 * vendor-specific code is chosen. Devices come from inventory.h, and last until the process
 * ends. */
#pragma once

#include "base/dtype.h"
#include "base/props.h"
#include "base/status.h"
#include "device/keys.h"
#include "device/models.h"
#include "device/vendor.h"

typedef struct device device;

/* A stream is a queue of work on a device, with one timer. Only one thread may use it at a time. A
 * vendor's own struct starts with this one. On the CPU, work is finished when its call returns. */
typedef struct stream {
    device *device;
} stream;

/* A thread must call `attach` before any other operation. Device memory is aligned to at least 256
 * bytes, and the host must not read it unless the device is the CPU. Releasing NULL does
 * nothing. */
typedef struct device_ops {
    status (*attach)(device *self);
    status (*free_memory)(device *self, uint64_t *bytes);
    status (*allocate)(device *self, size_t bytes, void **memory);
    /* This is `allocate` for a caller that can do with less. A lack of memory gives
     * STATUS_TOO_LARGE, so that it can be told from other errors. */
    status (*try_allocate)(device *self, size_t bytes, void **memory);
    status (*release)(device *self, void *memory);
    /* Allocates host memory for transfers. It is page-aligned. For a GPU it is also pinned, and on
     * the nearest NUMA node. */
    status (*allocate_host)(device *self, size_t bytes, void **memory);
    status (*release_host)(device *self, void *memory);

    status (*open_stream)(device *self, stream **queue);
    status (*close_stream)(stream *queue);
    /* These four only queue their work. */
    status (*upload)(stream *queue, void *to, const void *host, size_t bytes);
    status (*download)(stream *queue, void *host, const void *from, size_t bytes);
    status (*copy)(stream *queue, void *to, const void *from, size_t bytes);
    status (*fill)(stream *queue, void *to, unsigned char byte, size_t bytes);
    status (*wait)(stream *queue);
    /* Only stream_time calls these two. */
    status (*start_timer)(stream *queue);
    /* Waits for the work queued since start_timer, and gives its time by the device's clock. */
    status (*stop_timer)(stream *queue, double *seconds);

    /* Returns the dense peak in GFLOP/s, or NaN if it is unknown. The CPU measures its peak, on
     * `threads` threads. */
    double (*peak_gflops)(device *self, dtype type, int threads);
} device_ops;

typedef enum device_kind { DEVICE_CPU, DEVICE_GPU } device_kind;

struct device {
    const device_ops *ops;
    vendor_id vendor;
    device_kind kind;
    int ordinal; /* its number among its vendor's GPUs */
    char id[24]; /* such as "cpu" or "cuda:0" */
    char name[256];
    char uuid[48]; /* GPU-... or MIG-...; empty if none */
    char pci[24];  /* 0000:1b:00.0; empty if none */
    uint64_t memory_bytes;
    bool uses_host_memory; /* true of the CPU, and of an integrated GPU such as a GB10 */
    uint64_t cache_bytes;  /* the total size of the last-level cache */
    int units;             /* SMs, or the physical cores that this process may use */
    int capability;        /* 90 for compute capability 9.0; 0 for a CPU */
    double clock_mhz;      /* the highest clock; NaN if unknown */
    double peak_gbs;       /* the memory's peak, reads plus writes; NaN if unknown */
    json_t *facts;         /* further keys for its entry in the result file */
    char *fault;           /* why it cannot be used, or NULL; its cases become errors */
    void *state;           /* private to its vendor's code */
};

/* Returns a device with every property unknown, for a vendor to fill in. */
device *device_create(vendor_id owner, const device_ops *ops);
/* Returns the device's entry in a result file, as a new object: the fields above, and then the
 * facts. */
json_t *device_describe(const device *self);
gpu_spec device_spec(const device *gpu);
/* Returns STATUS_TOO_LARGE, with the bytes needed and free, unless `bytes` fit in the device's
 * memory. The size is a double so that the caller's arithmetic cannot overflow. */
MUST_CHECK status device_check_room(device *self, double bytes);
/* Gives the bytes that `percent` of the device's free memory comes to, which may be 0. A little
 * stays free even at 100%. If the device uses the host's memory, the answer is never more than the
 * host can spare. */
MUST_CHECK status device_fill_bytes(device *self, double percent, double *bytes);

/* Returns the byte with which an output is filled before the work. Repeated, it is NaN in every
 * floating-point type, and far from any likely sum in i32. */
unsigned char device_poison_byte(dtype type);

typedef struct device_list {
    device **items;
    size_t count;
} device_list;

/* Adds a device, unless the list already has it. */
void device_list_add(device_list *list, device *item);
