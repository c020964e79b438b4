#include "device/sensors_sample.h"

#include <math.h>

static const struct {
    const char *key;
    /* The summary gives the maximum instead of the mean for a link, which slows down when it is
     * idle, and for a temperature. */
    bool reports_max;
} sensors[SENSOR_COUNT] = {
    [SENSOR_CLOCK] = {KEY_CLOCK_MHZ, false},
    [SENSOR_MEMORY_CLOCK] = {KEY_MEMORY_CLOCK_MHZ, false},
    [SENSOR_POWER] = {KEY_POWER_W, false},
    [SENSOR_TEMPERATURE] = {KEY_TEMPERATURE_C, true},
    [SENSOR_MEMORY_TEMPERATURE] = {KEY_MEMORY_TEMPERATURE_C, true},
    [SENSOR_PCIE_GEN] = {KEY_PCIE_GEN, true},
    [SENSOR_PCIE_WIDTH] = {KEY_PCIE_WIDTH, true},
};

const char *throttle_name(throttle reason) {
    static const char *const names[THROTTLE_COUNT] = {
        "power_cap", "sw_thermal", "hw_thermal", "power_brake", "hw_slowdown", "clock_setting",
    };
    return names[reason];
}

sensor_sample sensor_sample_unknown(void) {
    sensor_sample self = {0};
    for (sensor i = 0; i < SENSOR_COUNT; i++)
        self.values[i] = NAN;
    return self;
}

/* A clock setting does not count as throttling, because many GPUs report that reason all the
 * time. */
static bool is_throttled(const sensor_sample *self) {
    for (throttle reason = 0; reason < THROTTLE_COUNT; reason++)
        if (self->throttled[reason] && reason != THROTTLE_CLOCK_SETTING)
            return true;
    return false;
}

void sensor_totals_merge(sensor_totals *self, const sensor_totals *more) {
    self->samples += more->samples;
    for (sensor i = 0; i < SENSOR_COUNT; i++) {
        if (more->of[i].count == 0)
            continue;
        bool first = self->of[i].count == 0;
        self->of[i].count += more->of[i].count;
        self->of[i].sum += more->of[i].sum;
        self->of[i].min = first ? more->of[i].min : fmin(self->of[i].min, more->of[i].min);
        self->of[i].max = first ? more->of[i].max : fmax(self->of[i].max, more->of[i].max);
    }
    self->knew_throttle += more->knew_throttle;
    self->throttled += more->throttled;
    for (throttle reason = 0; reason < THROTTLE_COUNT; reason++)
        self->by_reason[reason] += more->by_reason[reason];
}

void sensor_totals_add(sensor_totals *self, const sensor_sample *sample) {
    sensor_totals one = {
        .samples = 1, .knew_throttle = sample->knows_throttle, .throttled = is_throttled(sample)};
    for (sensor i = 0; i < SENSOR_COUNT; i++) {
        one.of[i].count = !isnan(sample->values[i]);
        one.of[i].sum = one.of[i].min = one.of[i].max = sample->values[i];
    }
    for (throttle reason = 0; reason < THROTTLE_COUNT; reason++)
        one.by_reason[reason] = sample->throttled[reason];
    sensor_totals_merge(self, &one);
}

static double ratio(double sum, int64_t count) {
    return count > 0 ? sum / (double)count : NAN;
}

double sensor_totals_mean(const sensor_totals *self, sensor which) {
    return ratio(self->of[which].sum, self->of[which].count);
}

static json_t *describe_reasons(const sensor_totals *self) {
    if (self->knew_throttle == 0)
        return json_null();
    json_t *counts = json_object();
    for (throttle reason = 0; reason < THROTTLE_COUNT; reason++)
        if (self->by_reason[reason] > 0)
            props_set_int(counts, throttle_name(reason), self->by_reason[reason]);
    return counts;
}

json_t *sensor_totals_describe(const sensor_totals *self) {
    json_t *summary = json_object();
    props_set_int(summary, KEY_SAMPLES, self->samples);
    for (sensor i = 0; i < SENSOR_COUNT; i++) {
        double mean = sensor_totals_mean(self, i);
        bool highest = sensors[i].reports_max && self->of[i].count > 0;
        props_set_real(summary, sensors[i].key, highest ? self->of[i].max : mean);
    }
    props_set_real(summary, "min_clock_mhz",
                   self->of[SENSOR_CLOCK].count ? self->of[SENSOR_CLOCK].min : NAN);
    props_set_real(summary, "max_power_w",
                   self->of[SENSOR_POWER].count ? self->of[SENSOR_POWER].max : NAN);
    props_set_real(summary, "throttled_percent",
                   ratio(100 * (double)self->throttled, self->knew_throttle));
    props_set(summary, KEY_THROTTLE_SAMPLES, describe_reasons(self));
    return summary;
}
