/* Reads a GPU's error counters and link states before and after some work, and its Xid events
 * and ECC errors in between. These calls may hang on a broken GPU, so only a worker thread may make
 * them. */
#pragma once

#include "device/device.h"

/* A vendor's own struct starts with this one. */
typedef struct health_watch {
    vendor_id vendor;
} health_watch;

/* Call this before the process has a context on the GPU. Returns NULL for a device that has no such
 * counters. */
health_watch *health_start(const device *subject);
/* Reads the new Xid events, and the ECC counters too if `with_counters` is set. Returns the report
 * so far, as a new object in the form that health_stop gives. */
json_t *health_poll(health_watch *watch, bool with_counters);
/* Ends the watch and frees it. The report is a new object:
 *   unavailable    why nothing could be read, or null
 *   lost           whether the GPU has fallen off the bus
 *   needs_reset    whether the driver answered that the GPU must be reset
 *   unread         a list of the queries that failed, other than for lack of support
 *   xids           a list of distinct numbers, or null if they could not be watched
 *   before, after  the readings that result.schema.json lists, each of which may be null */
json_t *health_stop(health_watch *watch);
