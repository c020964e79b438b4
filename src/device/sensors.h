/* Watches a device's sensors while it works. Nothing here can fail a run. A reading that is
 * unavailable is null. */
#pragma once

#include "device/device.h"

/* A watch reads one device's sensors on a thread of its own, because a reading can block for a long
 * time. It reads when it is asked to, and once in each period during a longer batch of work. It
 * therefore never starts a reading by itself while the device is idle. */
typedef struct sensor_watch sensor_watch;

#define SENSORS_PERIOD_SECONDS 0.1

sensor_watch *sensors_start(device *subject);
/* Marks the start and the end of the timed span. */
void sensors_set_timing(sensor_watch *watch, bool timing);
/* Marks the start and the end of a batch of work. With `read`, a reading is started as it ends. */
void sensors_begin_batch(sensor_watch *watch);
void sensors_end_batch(sensor_watch *watch, bool read);
/* Waits for the readings that have been asked for. It gives up on a reading that blocks. */
void sensors_await(sensor_watch *watch);
/* Returns the newest sample. It never waits for the device. */
sensor_sample sensors_latest(sensor_watch *watch);
/* These two return a new object from sensor_totals_describe. The first calls sensors_await, covers
 * the timed span, and becomes the result's `sensors`. The second never waits, and covers all the
 * work, including the warm-up. */
json_t *sensors_of_timed_span(sensor_watch *watch);
json_t *sensors_of_work_so_far(sensor_watch *watch);
/* Ends the watch and frees it. */
void sensors_stop(sensor_watch *watch);
