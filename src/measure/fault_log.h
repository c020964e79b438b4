/* Remembers which faults of a run have been logged. A run is judged again and again while it is
 * measured, so the same fault comes back as a new finding each time, with the same `event`. */
#pragma once

#include "record/run.h"

/* It starts zeroed. */
typedef struct fault_log {
    struct logged_fault *faults;
    size_t count;
} fault_log;

/* Takes a finding that has a device and an event. Returns whether it should be logged now, because
 * it is new, its verdict is worse, or its count has risen. Unless the finding has a `time`, it gets
 * that at which its event was first seen. */
bool fault_log_add(fault_log *self, const finding *found);
/* Returns a device's worst fault in a few words, such as "FAIL Xid 79: fallen off the bus", or NULL
 * if it has none. The log owns the text. */
const char *fault_log_worst(const fault_log *self, const char *device_id);
void fault_log_clear(fault_log *self);
