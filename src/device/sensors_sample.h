/* One reading of a device's sensors, and the summary of many in constant memory. */
#pragma once

#include "base/props.h"
#include "device/keys.h"

typedef enum sensor {
    SENSOR_CLOCK,
    SENSOR_MEMORY_CLOCK,
    SENSOR_POWER,
    SENSOR_TEMPERATURE,
    SENSOR_MEMORY_TEMPERATURE,
    SENSOR_PCIE_GEN,
    SENSOR_PCIE_WIDTH,
    SENSOR_COUNT,
} sensor;

/* What holds a clock down. Several may at once. */
typedef enum throttle {
    THROTTLE_POWER_CAP,
    THROTTLE_SW_THERMAL,
    THROTTLE_HW_THERMAL,
    THROTTLE_POWER_BRAKE,
    THROTTLE_HW_SLOWDOWN, /* also set beside the two before it */
    THROTTLE_CLOCK_SETTING,
    THROTTLE_COUNT,
} throttle;

const char *throttle_name(throttle reason);

typedef struct sensor_sample {
    double values[SENSOR_COUNT]; /* MHz, W and degrees Celsius; NaN if unknown */
    bool knows_throttle;
    bool throttled[THROTTLE_COUNT];
} sensor_sample;

sensor_sample sensor_sample_unknown(void);
/* A new object: the readings by name, and `throttled`. */
json_t *sensor_sample_describe(const sensor_sample *self);

/* Starts zeroed. */
typedef struct sensor_totals {
    int64_t samples;
    struct {
        int64_t count;
        double sum, least, most;
    } of[SENSOR_COUNT];
    int64_t knew_throttle, throttled, by_reason[THROTTLE_COUNT];
} sensor_totals;

void sensor_totals_add(sensor_totals *self, const sensor_sample *sample);
/* A new object: `samples`; the means of clocks and power; the highest temperatures and link;
 * min_clock_mhz, max_power_w, throttled_percent; and `throttle_samples`, which counts the samples
 * of each reason that was seen. */
json_t *sensor_totals_describe(const sensor_totals *self);
