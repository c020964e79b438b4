#include "device/sensors.h"

#include "base/clock.h"
#include "thread/gate.h"
#include "thread/lock.h"
#include "thread/thread.h"

#include <math.h>
#include <stdlib.h>

#define READING_TIMEOUT_SECONDS 2.0 /* how long to wait for a reading to return */

struct sensor_watch {
    device *subject;
    const vendor_ops *ops;
    void *history; /* from open_sensors, or NULL */
    double timing_started, cpu_seconds, busy_cores;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* protects the fields below */
    gate changed;
    bool timing, working;
    int64_t batches;
    bool requested, requested_while_timing;
    bool woken;     /* the thread has been asked to read or to stop */
    bool is_idle;   /* no reading is asked for or under way */
    bool timed_out; /* a wait for the reading under way has already timed out */
    bool stopping;
    bool abandoned; /* nobody waits any more, so the thread frees the watch */
    sensor_sample latest;
    sensor_totals timed, all;
};

/* Waits until `flag` is set or the time is up. The caller holds the lock, which is released during
 * the wait. */
static void wait_for(sensor_watch *self, const bool *flag, double seconds) {
    for (double until = clock_now() + seconds; !*flag && clock_now() < until;) {
        unsigned seen = gate_round(&self->changed);
        lock_drop(&self->lock);
        gate_sleep(&self->changed, seen, until - clock_now());
        lock_take(&self->lock);
    }
}

static void watch_destroy(sensor_watch *self) {
    require_zero(pthread_mutex_destroy(&self->lock), "pthread_mutex_destroy");
    if (self->history)
        self->ops->close_sensors(self->history);
    free(self);
}

/* The caller holds the lock, which is released during the reading. */
static void take_reading(sensor_watch *self) {
    bool timed = self->requested ? self->requested_while_timing : self->timing;
    self->requested = self->requested_while_timing = self->is_idle = false;
    lock_drop(&self->lock);
    sensor_sample sample = self->ops->read_sensors(self->subject, self->history);
    lock_take(&self->lock);
    self->latest = sample;
    sensor_totals_add(&self->all, &sample);
    if (timed)
        sensor_totals_add(&self->timed, &sample);
    self->is_idle = !self->requested;
    self->timed_out = false;
    gate_open(&self->changed);
}

static void *watch_run(void *argument) {
    sensor_watch *self = argument;
    lock_take(&self->lock);
    while (!self->stopping) {
        int64_t batch = self->batches;
        wait_for(self, &self->woken, SENSORS_PERIOD_SECONDS);
        self->woken = false;
        if (self->requested || (self->working && self->batches == batch))
            take_reading(self);
    }
    bool abandoned = self->abandoned;
    lock_drop(&self->lock);
    if (abandoned)
        watch_destroy(self);
    return NULL;
}

sensor_watch *sensors_start(device *subject) {
    sensor_watch *self = xcalloc(1, sizeof *self);
    self->subject = subject;
    self->ops = vendors[subject->vendor].ops;
    self->history = self->ops->open_sensors ? self->ops->open_sensors() : NULL;
    self->latest = sensor_sample_unknown();
    self->busy_cores = NAN;
    self->is_idle = true;
    require_zero(pthread_mutex_init(&self->lock, NULL), "pthread_mutex_init");
    self->has_thread = thread_start(&self->thread, "the sensors", watch_run, self) == STATUS_OK;
    return self;
}

void sensors_set_timing(sensor_watch *watch, bool timing) {
    double now = clock_now(), used = clock_process_cpu();
    if (!timing)
        watch->busy_cores = (used - watch->cpu_seconds) / (now - watch->timing_started);
    watch->timing_started = now;
    watch->cpu_seconds = used;
    lock_take(&watch->lock);
    watch->timing = timing;
    lock_drop(&watch->lock);
}

void sensors_begin_batch(sensor_watch *watch) {
    lock_take(&watch->lock);
    watch->working = true;
    watch->batches++;
    lock_drop(&watch->lock);
}

void sensors_end_batch(sensor_watch *watch, bool read) {
    lock_take(&watch->lock);
    watch->working = false;
    if (read && watch->has_thread) {
        watch->requested = watch->woken = true;
        watch->requested_while_timing = watch->requested_while_timing || watch->timing;
        watch->is_idle = false;
        gate_open(&watch->changed);
    }
    lock_drop(&watch->lock);
}

void sensors_await(sensor_watch *watch) {
    lock_take(&watch->lock);
    if (!watch->timed_out)
        wait_for(watch, &watch->is_idle, READING_TIMEOUT_SECONDS);
    watch->timed_out = !watch->is_idle;
    lock_drop(&watch->lock);
}

sensor_sample sensors_latest(sensor_watch *watch) {
    lock_take(&watch->lock);
    sensor_sample latest = watch->latest;
    lock_drop(&watch->lock);
    return latest;
}

static json_t *summarise(sensor_watch *self, const sensor_totals *totals) {
    lock_take(&self->lock);
    json_t *summary = sensor_totals_describe(totals);
    lock_drop(&self->lock);
    if (self->subject->kind == DEVICE_CPU)
        props_set_real(summary, KEY_BUSY_CORES, self->busy_cores);
    return summary;
}

json_t *sensors_of_timed_span(sensor_watch *watch) {
    sensors_await(watch);
    return summarise(watch, &watch->timed);
}

json_t *sensors_of_work_so_far(sensor_watch *watch) {
    return summarise(watch, &watch->all);
}

void sensors_stop(sensor_watch *watch) {
    sensors_await(watch);
    lock_take(&watch->lock);
    watch->stopping = watch->woken = true;
    gate_open(&watch->changed);
    bool stuck = watch->abandoned = !watch->is_idle;
    if (stuck)
        thread_detach(watch->thread);
    lock_drop(&watch->lock);
    if (stuck)
        return;
    if (watch->has_thread)
        thread_join(watch->thread);
    watch_destroy(watch);
}
