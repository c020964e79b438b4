/* A CPU or a GPU behind one table of operations. What else is particular to a vendor is chosen as
 * vendor.h describes. An inventory owns the devices; they last as long as the process. */
#pragma once

#include "base/dtype.h"
#include "base/props.h"
#include "base/status.h"
#include "device/keys.h"
#include "device/models.h"
#include "device/vendor.h"

typedef struct device device;

/* A queue of work on a device, with one timer. One thread uses it at a time. A vendor's stream
 * starts with this struct. On the CPU, work is done by the time its call returns. */
typedef struct stream {
    device *device;
} stream;

/* A thread calls `attach` before anything else. Device memory is an address that the host must not
 * read unless the device is the CPU; it is aligned to 256 bytes or more. Releasing NULL is fine. */
typedef struct device_ops {
    status (*attach)(device *self);
    status (*free_memory)(device *self, uint64_t *bytes);
    status (*allocate)(device *self, size_t bytes, void **memory);
    status (*release)(device *self, void *memory);
    /* Host memory for transfers: pinned, on the NUMA node nearest the device, page-aligned. */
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

    /* Dense GFLOP/s, or NaN if unknown. The CPU measures it afresh, on `threads` threads. */
    double (*peak_gflops)(device *self, dtype type, int threads);
} device_ops;

typedef enum device_kind { DEVICE_CPU, DEVICE_GPU } device_kind;

struct device {
    const device_ops *ops;
    vendor_id vendor;
    device_kind kind;
    int ordinal; /* among its vendor's GPUs */
    char id[24]; /* cpu, cuda:0 */
    char name[256];
    char uuid[48]; /* GPU-... or MIG-...; empty if none */
    char pci[24];  /* 0000:1b:00.0; empty if none */
    uint64_t memory_bytes;
    uint64_t cache_bytes; /* the last level, all of it */
    int units;            /* SMs, or the physical cores that this process may use */
    int capability;       /* 90 for compute capability 9.0; 0 for a CPU */
    double clock_mhz;     /* the highest; NaN if unknown */
    double peak_gbs;      /* of its memory, read plus written; NaN if unknown */
    json_t *facts;        /* further keys for its entry in the result file */
    char *fault;          /* why it cannot be used, or NULL; its cases become errors */
    void *state;          /* its vendor's own */
};

/* A device with nothing known, for a vendor to fill in. */
device *device_create(vendor_id owner, const device_ops *ops);
/* Its entry in a result file: id, name, uuid, kind, pci, memory_bytes, cache_bytes, units,
 * compute_capability, max_clock_mhz, peak_gbs, fault, then the facts. */
json_t *device_describe(const device *self);
gpu_spec device_spec(const device *gpu);
/* STATUS_TOO_LARGE, with the bytes needed and free, unless `bytes` fit. A double cannot overflow.
 */
MUST_CHECK status device_check_room(device *self, double bytes);

/* The bytes that fill an output before the work: NaN in every floating-point type, and far from any
 * likely sum in i32. */
unsigned char device_poison_byte(dtype type);

typedef struct device_list {
    device **items;
    size_t count;
} device_list;

void device_list_add(device_list *list, device *item); /* unless it is there already */
