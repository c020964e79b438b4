#include "gemm/burn/timeline.h"

#include "base/alloc.h"

#include <math.h>

static const struct {
    sensor which;
    const char *name, *unit;
} readings[] = {{SENSOR_CLOCK, KEY_CLOCK_MHZ, "MHz"},
                {SENSOR_POWER, KEY_POWER_W, "W"},
                {SENSOR_TEMPERATURE, KEY_TEMPERATURE_C, "C"}};

void span_extend(timeline_span *span, const timeline_span *later) {
    if (span->products == 0) {
        *span = *later;
        return;
    }
    span->end = later->end;
    span->loaded += later->loaded;
    span->products += later->products;
    span->multiplying += later->multiplying;
    span->checking += later->checking;
    span->cpu_seconds += later->cpu_seconds;
    sensor_totals_merge(&span->sensors, &later->sensors);
}

double span_rate(const timeline_span *span, double work) {
    return result_rate(work * span->products, span->loaded);
}

double span_busy_rate(const timeline_span *span, double work) {
    return result_rate(work * span->products, span->multiplying + span->checking);
}

double span_speed(const timeline_span *span, double work) {
    return result_rate(work * span->products, span->multiplying);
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
    bool long_enough = self->window.loaded >= self->window_seconds / 2;
    if (self->windows == 0)
        self->burst = self->worst = self->window;
    else if (long_enough && span_rate(&self->window, 1) < span_rate(&self->worst, 1))
        self->worst = self->window;
    add_point(self);
    self->windows++;
    self->latest = self->window;
    self->window = (timeline_span){0};
}

bool timeline_add(timeline *self, const timeline_span *sample) {
    span_extend(&self->window, sample);
    self->throttling_known = self->throttling_known || sample->sensors.knew_throttle;
    if (sample->sensors.throttled)
        self->throttled_seconds += sample->loaded;
    if (self->window.loaded < self->window_seconds)
        return false;
    timeline_flush(self);
    return true;
}

double timeline_median_speed(const timeline *self, double since) {
    double median = NAN;
    const timeline_span *end = self->points + self->point_count, *first = self->points;
    while (first < end && !(first->end > since))
        first++;
    /* The median is the lowest speed that was exceeded for less than half of the time. */
    for (const timeline_span *point = first; point < end; point++) {
        double speed = span_speed(point, self->work), balance = 0;
        for (const timeline_span *other = first; other < end; other++)
            balance += (span_speed(other, self->work) > speed ? 1 : -1) * other->multiplying;
        if (balance < 0)
            median = fmin(median, speed);
    }
    return median;
}

static json_t *add_series(result *into, const char *name, const char *unit) {
    json_t *values = json_array();
    props_set(into->series, name, json_pack("{ssso}", KEY_UNIT, unit, KEY_VALUES, values));
    return values;
}

void timeline_write(const timeline *self, result *into) {
    json_t *times = add_series(into, KEY_TIME, "s");
    json_t *rates = add_series(into, KEY_RATE, UNIT_GFLOPS);
    json_t *speeds = add_series(into, KEY_MULTIPLYING, UNIT_GFLOPS);
    for (size_t i = 0; i < self->point_count; i++) {
        list_add(times, value_real(self->points[i].end));
        list_add(rates, value_real(span_rate(&self->points[i], self->work)));
        list_add(speeds, value_real(span_speed(&self->points[i], self->work)));
    }
    for (size_t reading = 0; reading < COUNT_OF(readings); reading++) {
        json_t *values = add_series(into, readings[reading].name, readings[reading].unit);
        for (size_t i = 0; i < self->point_count; i++)
            list_add(values, value_real(sensor_totals_mean(&self->points[i].sensors,
                                                           readings[reading].which)));
    }
}
