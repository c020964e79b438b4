#include "gemm/burn/timeline.h"

#include <math.h>

static const struct {
    const char *name, *unit;
} readings[READING_COUNT] = {{KEY_CLOCK_MHZ, "MHz"}, {KEY_POWER_W, "W"}, {KEY_TEMPERATURE_C, "C"}};

double timeline_rate(const timeline *self, const timeline_span *span) {
    return result_rate(self->work * span->products, span->seconds);
}

double timeline_reading(const timeline_span *span, int reading) {
    return span->readings[reading] / span->reading_counts[reading];
}

static void span_extend(timeline_span *span, const timeline_span *later) {
    span->end = later->end;
    span->products += later->products;
    span->seconds += later->seconds;
    for (int i = 0; i < READING_COUNT; i++) {
        span->readings[i] += later->readings[i];
        span->reading_counts[i] += later->reading_counts[i];
    }
}

static void add_point(timeline *self) {
    if (self->windows % ((int64_t)1 << self->merges) != 0) {
        span_extend(&self->points[self->point_count - 1], &self->window);
        return;
    }
    if (self->point_count == TIMELINE_POINTS) {
        self->point_count /= 2;
        self->merges++;
        for (size_t i = 0; i < self->point_count; i++) {
            self->points[i] = self->points[2 * i];
            span_extend(&self->points[i], &self->points[2 * i + 1]);
        }
    }
    self->points[self->point_count++] = self->window;
}

void timeline_flush(timeline *self) {
    if (self->window.products == 0)
        return;
    /* The last window may be too short to count as the worst one. */
    bool long_enough = self->window.end - self->latest.end >= self->window_seconds / 2;
    if (self->windows == 0)
        self->burst = self->worst = self->window;
    else if (long_enough && timeline_rate(self, &self->window) < timeline_rate(self, &self->worst))
        self->worst = self->window;
    add_point(self);
    self->windows++;
    self->latest = self->window;
    self->window = (timeline_span){0};
}

bool timeline_add(timeline *self, double now, int64_t products, double seconds,
                  const json_t *sensors) {
    timeline_span sample = {.end = now, .products = (double)products, .seconds = seconds};
    for (int i = 0; i < READING_COUNT; i++) {
        double value = props_real(sensors, readings[i].name);
        sample.readings[i] = isnan(value) ? 0 : value;
        sample.reading_counts[i] = !isnan(value);
    }
    span_extend(&self->window, &sample);
    self->throttling_known |= json_is_boolean(json_object_get(sensors, KEY_THROTTLED));
    if (props_bool(sensors, KEY_THROTTLED))
        self->throttled_seconds += now - self->now;
    self->now = now;
    if (now - self->latest.end < self->window_seconds)
        return false;
    timeline_flush(self);
    return true;
}

static json_t *add_series(result *into, const char *name, const char *unit) {
    json_t *values = json_array();
    props_set(into->series, name, json_pack("{ssso}", KEY_UNIT, unit, "values", values));
    return values;
}

void timeline_write(const timeline *self, result *into) {
    json_t *times = add_series(into, KEY_TIME, "s"),
           *rates = add_series(into, KEY_RATE, UNIT_GFLOPS);
    for (size_t i = 0; i < self->point_count; i++) {
        list_add(times, value_real(self->points[i].end));
        list_add(rates, value_real(timeline_rate(self, &self->points[i])));
    }
    for (int reading = 0; reading < READING_COUNT; reading++) {
        json_t *values = add_series(into, readings[reading].name, readings[reading].unit);
        for (size_t i = 0; i < self->point_count; i++)
            list_add(values, value_real(timeline_reading(&self->points[i], reading)));
    }
}
