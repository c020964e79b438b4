#include "measure/sampler.h"

#include "base/clock.h"
#include "measure/samples.h"
#include "measure/trial_link.h"
#include "thread/backoff.h"
#include "thread/stop.h"

#include <math.h>

/* A short run is cut into at least this many samples, so that it has a spread. */
#define LEAST_SAMPLES 5
#define SAMPLES_FOR_INTERVAL 6 /* the fewest that give a 95% interval */
/* A batch grows by at most this factor at a time, in case one time was a fluke. */
#define MOST_GROWTH 16
#define MOST_OVERRUN 3 /* A burn's batch shrinks if it lasts this many times too long. */
#define SHORTEST_SAMPLE 1e-4

typedef struct sampler {
    trial *trial;
    const sampling *rule;
    int64_t batch, max_batch;
    double target;      /* seconds that a sample should last */
    bool batch_settled; /* the last sample gave no reason to grow it */
    /* These describe the present phase. Its elapsed time is the host's or the device's, whichever
     * is more. */
    double started, device_seconds, elapsed;
    /* These span all phases: the host's time at the start, the device's time at work since then,
     * and the device's time at which the sensors are next read. */
    double began, worked, next_reading;
    samples taken;
    int64_t next_noise_check;
} sampler;

typedef struct batch {
    trial *trial;
    int64_t iterations;
} batch;

static status run_batch(void *argument) {
    const batch *self = argument;
    return self->trial->spec->benchmark->run(self->trial, self->iterations);
}

status sampler_time_batch(trial *subject, timing_clock source, int64_t iterations,
                          double *seconds) {
    const benchmark *kind = subject->spec->benchmark;
    if (kind->time)
        return kind->time(subject, iterations, seconds);
    return stream_time(subject->stream, source, run_batch, &(batch){subject, iterations}, seconds);
}

/* Makes the sample's time, the elapsed time and the decision to stop equal in every process. */
static status agree(sampler *self, double *seconds) {
    const benchmark *kind = self->trial->spec->benchmark;
    double values[] = {*seconds, clock_now() - self->started, watchdog_check() != STATUS_OK};
    status outcome = kind->agree ? kind->agree(self->trial, values, 3) : STATUS_OK;
    if (outcome != STATUS_OK)
        return outcome;
    if (values[2] != 0) {
        stop_request("another rank was stopped"); /* an earlier reason of this rank is kept */
        return watchdog_check();
    }
    *seconds = values[0];
    self->device_seconds += values[0] + self->trial->untimed_seconds;
    self->trial->untimed_seconds = 0;
    self->elapsed = fmax(values[1], self->device_seconds);
    return STATUS_OK;
}

static void adjust_batch(sampler *self, int64_t iterations, double seconds) {
    double wanted = (double)iterations * fmin(MOST_GROWTH, self->target / fmax(seconds, 1e-12));
    wanted = fmin(ceil(wanted), (double)self->max_batch);
    self->batch_settled = wanted < 1.5 * (double)self->batch;
    if (!self->batch_settled)
        self->batch = (int64_t)wanted;
    /* A burn that slows down must go on checking and reporting as often as before. */
    if (self->rule->is_duration && wanted * MOST_OVERRUN <= (double)iterations)
        self->batch = (int64_t)wanted;
}

/* A real device's clock is never ahead of the host's, since the host waits for each batch. A
 * simulated device does minutes of work in milliseconds, and must give the same results however the
 * host's threads are scheduled. */
static bool device_is_ahead(const sampler *self) {
    return self->worked > clock_now() - self->began;
}

/* The sensors are read by the device's clock. The next batch does not wait for the reading, since a
 * pause would cool the device and flatter its rate. */
static status time_watched_batch(sampler *self, int64_t iterations, double *seconds) {
    sensor_watch *sensors = self->trial->sensors;
    sensors_begin_batch(sensors);
    timing_clock source = self->trial->host_clock ? BY_HOST : BY_DEVICE;
    status outcome = sampler_time_batch(self->trial, source, iterations, seconds);
    self->worked += *seconds;
    bool due = outcome == STATUS_OK && self->worked >= self->next_reading;
    sensors_end_batch(sensors, due);
    if (due)
        self->next_reading = self->worked + SENSORS_PERIOD_SECONDS;
    if (due && device_is_ahead(self))
        sensors_await(sensors);
    return outcome;
}

static status take_sample(sampler *self, int64_t iterations) {
    trial *subject = self->trial;
    const benchmark *kind = subject->spec->benchmark;
    double seconds = 0;
    status outcome = kind->before_sample ? kind->before_sample(subject, iterations) : STATUS_OK;
    if (outcome == STATUS_OK)
        outcome = time_watched_batch(self, iterations, &seconds);
    if (outcome == STATUS_OK && kind->after_sample)
        outcome = kind->after_sample(subject, iterations, seconds);
    if (outcome == STATUS_OK)
        outcome = agree(self, &seconds);
    if (outcome != STATUS_OK)
        return outcome;
    watchdog_beat();
    if (subject->timing)
        samples_add(&self->taken, iterations, seconds);
    adjust_batch(self, iterations, seconds);
    return STATUS_OK;
}

static void begin_phase(sampler *self, const char *doing) {
    watchdog_step("%s %s", doing, self->trial->spec->benchmark->name);
    self->started = clock_now();
    self->device_seconds = self->elapsed = 0;
}

/* The naps are short, so that the cases of a group start within a millisecond of one another. */
static status pause_for_group(double since) {
    watchdog_beat();
    backoff_pause((backoff){.longest_nap = 1e-3}, since);
    return watchdog_check();
}

static status wait_for_group(sampler *self, trial_phase phase) {
    self->trial->link->phase = phase;
    double since = clock_now();
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && !trial_group_reached(self->trial, phase)) {
        watchdog_step("waiting for the other devices");
        outcome = pause_for_group(since);
    }
    return outcome;
}

static void show_fraction(sampler *self, double warmed, double of_sampling) {
    double warming = self->rule->warmup_seconds, timed = fmax(self->rule->min_seconds, 1e-3);
    self->trial->link->fraction =
        (fmin(warmed, warming) + timed * fmin(of_sampling, 1)) / (warming + timed);
}

static status warm_up(sampler *self) {
    const sampling *rule = self->rule;
    begin_phase(self, "warming up");
    status outcome = STATUS_OK;
    self->batch_settled = rule->warmup == 0 && rule->warmup_seconds == 0;
    for (int64_t done = 0;
         outcome == STATUS_OK &&
         (done < rule->warmup || self->elapsed < rule->warmup_seconds || !self->batch_settled);) {
        done += self->batch;
        outcome = take_sample(self, self->batch);
        show_fraction(self, self->elapsed, 0);
    }
    return outcome;
}

/* How much of the minimums has been met: 1 or more when all are. */
static double progress(const sampler *self) {
    const sampling *rule = self->rule;
    double done = (double)self->taken.iterations;
    if (rule->iterations > 0)
        return done / (double)rule->iterations;
    return fmin(done / fmax(1, (double)rule->min_iters),
                rule->min_seconds > 0 ? self->elapsed / rule->min_seconds : 1);
}

static bool wants_less_noise(sampler *self) {
    const sampling *rule = self->rule;
    if (rule->iterations > 0 || rule->max_noise <= 0 || self->elapsed >= rule->max_seconds)
        return false;
    if (self->taken.count < self->next_noise_check)
        return true;
    /* Each check sorts the samples, so the next one waits until there are an eighth more. */
    self->next_noise_check = self->taken.count + self->taken.count / 8;
    result so_far = {0};
    samples_summarise(&self->taken, &so_far);
    return !(result_noise_percent(&so_far) <= rule->max_noise);
}

static status take_timed_samples(sampler *self) {
    trial *subject = self->trial;
    subject->timing = true;
    sensors_set_timing(subject->sensors, true);
    self->next_reading = 0; /* so that the shortest case has a reading too */
    begin_phase(self, "timing");
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && (progress(self) < 1 || wants_less_noise(self))) {
        int64_t left = self->rule->iterations - self->taken.iterations;
        outcome = take_sample(self, left > 0 && left < self->batch ? left : self->batch);
        show_fraction(self, INFINITY, progress(self));
    }
    subject->timing = false;
    sensors_set_timing(subject->sensors, false);
    return outcome;
}

/* Like wait_for_group, but a device that has been working is kept at work. */
static status stay_loaded(sampler *self, trial_phase phase) {
    self->trial->link->phase = phase;
    double since = clock_now();
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && !trial_group_reached(self->trial, phase)) {
        bool keeps_working = self->worked > 0 && !device_is_ahead(self);
        outcome = keeps_working ? take_sample(self, self->batch) : pause_for_group(since);
    }
    return outcome;
}

static sampler sampler_of(trial *subject) {
    const sampling *rule = &subject->spec->sampling;
    sampler self = {
        .trial = subject,
        .rule = rule,
        .batch = 1,
        .max_batch = subject->max_batch,
        .target = subject->sample_seconds,
        .next_reading = SENSORS_PERIOD_SECONDS,
        .next_noise_check = SAMPLES_FOR_INTERVAL,
    };
    int64_t share = rule->iterations / LEAST_SAMPLES;
    if (rule->iterations == 0)
        self.target = fmin(self.target, fmax(rule->min_seconds / LEAST_SAMPLES, SHORTEST_SAMPLE));
    else if (share < self.max_batch)
        self.max_batch = share > 1 ? share : 1;
    return self;
}

status sampler_run(trial *subject) {
    const benchmark *kind = subject->spec->benchmark;
    sampler self = sampler_of(subject);
    status outcome = wait_for_group(&self, PHASE_LOADING);
    self.began = clock_now();
    if (outcome == STATUS_OK)
        outcome = warm_up(&self);
    /* Time spent under load while waiting for the others counts as warm-up, by the host's clock. */
    double warmed = self.elapsed, warm_at = clock_now();
    if (outcome == STATUS_OK)
        outcome = stay_loaded(&self, PHASE_WARM);
    if (subject->companions > 1)
        warmed += clock_now() - warm_at;
    if (outcome == STATUS_OK && kind->reset)
        outcome = kind->reset(subject);
    /* A reset can be slow, and a case that was timed meanwhile would have the node to itself. */
    if (outcome == STATUS_OK)
        outcome = wait_for_group(&self, PHASE_RESET);
    if (outcome == STATUS_OK)
        outcome = take_timed_samples(&self);
    /* The rate is the median's, so the regime is that of the middle of the timed span. */
    bool sustained = warmed + self.elapsed / 2 >= SUSTAINED_AFTER_SECONDS;
    if (kind->has_regime && self.taken.count > 0)
        props_set_text(subject->result->params, KEY_REGIME, sustained ? "sustained" : "burst");
    if (outcome == STATUS_OK)
        outcome = stay_loaded(&self, PHASE_SAMPLED);
    json_decref(subject->result->sensors);
    subject->result->sensors = sensors_of_timed_span(subject->sensors);
    samples_summarise(&self.taken, subject->result);
    samples_clear(&self.taken);
    return outcome;
}
