/* Watches a device's sensors while it works. Nothing here fails a run: a reading that is
 * unavailable is null. */
#pragma once

#include "device/device.h"

/* Reads one device's sensors on a thread of its own, because a reading can block for a long time.
 * It reads when it is asked to, and repeatedly during a batch of work that outlasts the period, so
 * no reading is started while the device waits for work. */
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
/* The newest sample, as a new object with at least clock_mhz, power_w, temperature_c and
 * `throttled` (true, false or null). It never waits for the device. */
json_t *sensors_latest(sensor_watch *watch);
/* These call sensors_await, and give a new object from sensor_totals_describe: of the timed span,
 * which becomes the result's `sensors`, or of all the work, the warm-up included. */
json_t *sensors_of_timed_span(sensor_watch *watch);
json_t *sensors_of_all_work(sensor_watch *watch);
/* Ends the watch and frees it. */
void sensors_stop(sensor_watch *watch);
