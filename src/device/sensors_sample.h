/* Holds one sample of a device's sensors, and summarises many samples in constant memory. */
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

/* These are the reasons for which a clock can be held down. Several may apply at once. */
typedef enum throttle {
    THROTTLE_POWER_CAP,
    THROTTLE_SW_THERMAL,
    THROTTLE_HW_THERMAL,
    THROTTLE_POWER_BRAKE,
    THROTTLE_HW_SLOWDOWN, /* also set whenever one of the two above is */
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

/* The totals must start zeroed. */
typedef struct sensor_totals {
    int64_t samples;
    struct {
        int64_t count;
        double sum, min, max;
    } of[SENSOR_COUNT];
    int64_t knew_throttle, throttled, by_reason[THROTTLE_COUNT];
} sensor_totals;

void sensor_totals_add(sensor_totals *self, const sensor_sample *sample);
void sensor_totals_merge(sensor_totals *self, const sensor_totals *more);
/* Returns NaN if the sensor gave no reading. */
double sensor_totals_mean(const sensor_totals *self, sensor which);
/* Returns a new object with the number of samples, the mean clocks and power, the highest
 * temperatures and PCIe link, min_clock_mhz, max_power_w and throttled_percent. Its
 * `throttle_samples` counts the samples that showed each reason. */
json_t *sensor_totals_describe(const sensor_totals *self);
