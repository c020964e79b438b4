#include "gemm/burn/history.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Copying a long series takes time, so the result is not published more often than this. */
#define PUBLISH_SECONDS 0.2

static bool is_burn(const burn_history *self) {
    return strcmp(self->trial->result->benchmark, BENCHMARK_BURN) == 0;
}

void history_open(burn_history *self, trial *measured, double window_seconds) {
    self->trial = measured;
    self->windows.work = measured->result->work;
    self->windows.window_seconds = window_seconds;
    self->timed_from = NAN;
}

double history_clock(const burn_history *self) {
    return fmax(clock_now() - self->started, self->accounted);
}

static void advance(burn_history *self) {
    self->now = history_clock(self);
    self->utc = (double)time(NULL);
    self->cpu_seconds = clock_process_cpu();
    if (self->trial->timing)
        self->timed_until = self->now;
}

void history_start(burn_history *self) {
    self->started = clock_now();
    advance(self);
}

static void append_reading(char **line, const sensor_totals *sensors, sensor which,
                           const char *unit) {
    double value = sensor_totals_mean(sensors, which);
    char *words = isnan(value) ? NULL : xformat("%.0f %s", value, unit);
    text_append(line, "  ", words);
    free(words);
}

static void show_status(const burn_history *self, const timeline_span *span) {
    const sensor_totals *sensors = &span->sensors;
    char *line = xformat("%s %s", props_text(self->trial->result->params, KEY_DTYPE),
                         format_rate(span_rate(span, self->windows.work), UNIT_GFLOPS).text);
    char *reasons = sensors->knew_throttle && !sensors->throttled ? xstrdup("not throttled") : NULL;
    for (throttle each = 0; sensors->throttled && each < THROTTLE_CLOCK_SETTING; each++)
        text_append(&reasons, ",", sensors->by_reason[each] ? throttle_name(each) : NULL);
    text_append(&line, "  ", reasons);
    append_reading(&line, sensors, SENSOR_CLOCK, "MHz");
    append_reading(&line, sensors, SENSOR_POWER, "W");
    append_reading(&line, sensors, SENSOR_TEMPERATURE, "C");
    trial_status(self->trial, "%s  %lld outputs match", line, (long long)self->checked);
    free(reasons);
    free(line);
}

static json_t *describe_so_far(const burn_history *self) {
    const timeline *windows = &self->windows;
    json_t *row = json_object();
    props_set_text(row, KEY_DEVICE, self->trial->device->id);
    props_set_real(row, "elapsed_seconds", self->now);
    props_set_int(row, KEY_OUTPUTS_CHECKED, self->checked);
    props_set_real(row, "burst_gflops", span_rate(&windows->burst, windows->work));
    props_set_real(row, "latest_gflops", span_rate(&windows->latest, windows->work));
    props_set_real(row, "worst_gflops", span_rate(&windows->worst, windows->work));
    return json_pack("[o]", row);
}

void history_write(const burn_history *self, bool with_rates) {
    result *into = self->trial->result;
    require_zero(json_object_clear(into->tables), "json_object_clear");
    if (with_rates)
        props_set(into->tables, "so far", describe_so_far(self));
    props_set_int(into->details, KEY_OUTPUTS_CHECKED, self->checked);
    props_set_real(into->details, "elapsed_seconds", self->now);
    props_set(into->details, KEY_SENSORS_OF_WHOLE_BURN,
              sensors_of_work_so_far(self->trial->sensors));
    stretches_write(&self->speeds, into);
    timeline_write(&self->windows, into);
}

/* What is published is what a burn reports if it hangs or is killed. Every product up to now has
 * been checked. */
static void publish(burn_history *self) {
    history_write(self, true);
    trial_publish(self->trial);
    show_status(self, &self->windows.latest);
    self->next_publication = clock_now() + PUBLISH_SECONDS;
}

void history_add(burn_history *self, int64_t products, double seconds, double check_seconds) {
    timeline_span sample = {.start = self->now,
                            .utc = self->utc,
                            .products = (double)products,
                            .multiplying = seconds,
                            .checking = check_seconds,
                            .cpu_seconds = -self->cpu_seconds};
    sensor_sample readings = sensors_latest(self->trial->sensors);
    sensor_totals_add(&sample.sensors, &readings);
    self->checked += products;
    self->accounted += seconds + check_seconds;
    if (self->trial->timing && isnan(self->timed_from))
        self->timed_from = self->now;
    advance(self);
    sample.end = self->now;
    sample.loaded = fmax(sample.end - sample.start, seconds + check_seconds);
    sample.cpu_seconds += self->cpu_seconds;
    span_extend(&self->whole, &sample);
    if (self->trial->timing)
        span_extend(&self->timed, &sample);
    if (self->follows_idle)
        samples_add(&self->after_idle, products, seconds);
    if (self->follows_idle || self->checked == products)
        show_status(self, &sample);
    self->follows_idle = false;
    if (!timeline_add(&self->windows, &sample))
        return;
    /* A gemm's warm-up is not judged: if it slows down then, its whole rate is low. */
    if (is_burn(self) || self->trial->timing)
        stretches_add(&self->speeds, &self->windows.latest);
    if (clock_now() >= self->next_publication)
        publish(self);
}

void history_pause(burn_history *self, double idle_seconds) {
    self->idle += idle_seconds;
    self->accounted += idle_seconds;
    advance(self);
}

/* The rate is the work done over the time taken. The time in which a GPU's clock settles is left
 * out, but only if that makes the rate lower, as it does on a healthy GPU. */
static void set_rate(const burn_history *self) {
    result *into = self->trial->result;
    double timed =
        result_rate(into->work * (double)into->iterations, self->timed_until - self->timed_from);
    into->rate.median = fmin(timed, result_rate(into->work * (double)self->checked, self->now));
    into->rate.worst = fmin(into->rate.worst, into->rate.median);
    into->rate.best = fmax(into->rate.best, into->rate.median);
    result_label(into, "the rate is the work done over the time taken");
}

static void set_pulse_metrics(const burn_history *self) {
    result *into = self->trial->result;
    result first = {.work = into->work, .unit = into->unit, .rate.median = NAN};
    samples_summarise(&self->after_idle, &first);
    result_set_metric(into, KEY_AFTER_IDLE, first.rate.median, UNIT_GFLOPS);
    result_set_metric(into, KEY_IDLE, 100 * self->idle / self->now, "%");
    props_set_int(into->details, KEY_PULSES, self->after_idle.count + 1);
}

void history_conclude(burn_history *self) {
    result *into = self->trial->result;
    timeline *windows = &self->windows;
    timeline_flush(windows);
    timeline_write(windows, into);
    set_rate(self);
    bool pulses = json_object_get(into->params, KEY_PULSE) != NULL;
    bool settled = self->trial->spec->sampling.warmup_seconds > 0;
    if (!settled && !pulses)
        result_label(into, "too short to settle");
    result_set_metric(into, KEY_MULTIPLYING, timeline_median_speed(windows, self->timed_from),
                      UNIT_GFLOPS);
    result_set_metric(into, "burst", span_rate(&windows->burst, into->work), UNIT_GFLOPS);
    result_set_metric(into, "sustained", settled ? into->rate.median : NAN, UNIT_GFLOPS);
    result_set_metric(into, "worst_window", span_rate(&windows->worst, into->work), UNIT_GFLOPS);
    result_set_metric(into, KEY_THROTTLED,
                      windows->throttling_known ? windows->throttled_seconds : NAN, "s");
    result_set_metric(into, "checking",
                      100 * self->whole.checking / (self->whole.multiplying + self->whole.checking),
                      "%");
    props_set_real(into->details, KEY_BUSY_RATE, span_busy_rate(&self->timed, into->work));
    props_set_real(into->details, KEY_BUSY_SECONDS, self->timed.multiplying + self->timed.checking);
    props_set_real(into->details, "worst_window_at_seconds", windows->worst.end);
    if (pulses)
        set_pulse_metrics(self);
}

void history_close(burn_history *self) {
    samples_clear(&self->after_idle);
}
