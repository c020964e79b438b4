#include "measure/trial.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "measure/sampler.h"
#include "thread/topology.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Long enough to hide a timer's resolution and, on a GPU, the first launch's latency. */
#define CPU_SAMPLE_SECONDS 0.002
#define GPU_SAMPLE_SECONDS 0.01
#define DEFAULT_MAX_BATCH (1 << 20)
#define NOISY_PERCENT 10.0
/* A mean and a median are far apart if one is this many times the other. The difference is brief if
 * it adds up to less than this many seconds. */
#define FAR_FACTOR 1.2
#define BRIEF_SECONDS 0.5

result *trial_blank_result(const bench_case *spec) {
    result *blank = result_create(spec->benchmark->name, spec->device->id, spec->params);
    blank->unit = xstrdup(spec->benchmark->unit);
    blank->work_counts = xstrdup(spec->benchmark->work_counts);
    blank->reason = xstrdup("unfinished");
    const sampling *rule = &spec->sampling;
    props_set_real(blank->details, KEY_ASKED_SECONDS, sampler_least_seconds(rule));
    props_set_int(blank->details, KEY_ASKED_ITERATIONS,
                  rule->iterations ? rule->iterations : rule->min_iters);
    return blank;
}

static status attach(trial *self) {
    device *target = self->device;
    int node = *target->pci ? topology_pci_node(target->pci) : -1;
    if (node >= 0 && topology_bind_node(node))
        props_set_int(self->result->details, "numa_node", node);
    watchdog_step("opening the device");
    status outcome = target->ops->attach(target);
    return outcome == STATUS_OK ? target->ops->open_stream(target, &self->stream) : outcome;
}

static void add_power_metrics(result *measured) {
    double power = props_real(measured->sensors, KEY_POWER_W);
    result_set_metric(measured, "clock", props_real(measured->sensors, KEY_CLOCK_MHZ), "MHz");
    result_set_metric(measured, "power", power, "W");
    result_set_metric(measured, "efficiency", result_speed(measured) / power, UNIT_GFLOPS_PER_WATT);
}

/* Other processes often hold up the host for a moment, so that alone is not worth a warning. */
static void doubt_median(result *measured, bool timed_by_host) {
    double median = measured->seconds.median, mean = measured->seconds.mean;
    if (!(mean > FAR_FACTOR * median || median > FAR_FACTOR * mean))
        return;
    bool is_brief = fabs(mean - median) * (double)measured->iterations < BRIEF_SECONDS;
    if (timed_by_host && is_brief && json_array_size(measured->warnings) == 0)
        result_label(measured, "mean far from median");
    else
        result_warn(measured, WARNING_UNSTEADY ", so the speed changed or the work was "
                                               "interrupted; stop other work and measure again");
}

static void add_doubts(result *measured, const device *target, const sampling *rule) {
    gpu_spec spec = device_spec(target);
    if (result_exceeds_peak(measured, target->kind == DEVICE_CPU ? NULL : &spec))
        result_warn(measured, "the rate is above the device's peak: a cache, emulation or a faulty "
                              "timer may be flattering it (gemmbench timer tests the timer)");
    double noise = result_noise_percent(measured);
    double bound = rule->max_noise > 0 ? rule->max_noise : NOISY_PERCENT;
    if (noise > bound)
        result_warn(measured,
                    WARNING_NOISY " to within %g%%; stop other work, or sample for longer with "
                                  "--max-noise and --max-time",
                    bound);
}

static status sample_and_verify(trial *self) {
    const benchmark *kind = self->spec->benchmark;
    self->sensors = sensors_start(self->device);
    status outcome = sampler_run(self);
    if (outcome == STATUS_OK) {
        watchdog_step("verifying %s", kind->name);
        outcome = kind->verify(self);
    } else if (kind->cut_short) {
        kind->cut_short(self, outcome);
    }
    sensors_stop(self->sensors);
    self->sensors = NULL;
    return outcome;
}

static status measure(trial *self) {
    const benchmark *kind = self->spec->benchmark;
    watchdog_step("setting up %s", kind->name);
    status outcome = kind->setup(self);
    self->result->setup_seconds = clock_now() - self->started;
    if (outcome != STATUS_OK)
        return outcome;
    trial_publish(self);
    outcome = sample_and_verify(self);
    if (outcome != STATUS_OK)
        return outcome;
    if (!(self->result->seconds.median > 0))
        return fail(STATUS_FAILED, "the timer of %s measured no time", self->device->id);
    if (kind->unit && strcmp(kind->unit, UNIT_GFLOPS) == 0)
        add_power_metrics(self->result);
    add_doubts(self->result, self->device, &self->spec->sampling);
    doubt_median(self->result, self->host_clock || self->device->kind == DEVICE_CPU);
    return STATUS_OK;
}

/* Nothing is published until setup has ended, so a hang in the second setup leaves the first
 * failure as the result. */
static status measure_again(trial *self) {
    memset(self->state, 0, self->spec->benchmark->state_bytes);
    result *first = self->result;
    self->result = trial_blank_result(self->spec);
    require_zero(json_object_update(self->result->details, first->details), "json_object_update");
    require_zero(json_array_extend(self->result->warnings, first->warnings), "json_array_extend");
    result_destroy(first);
    self->started = clock_now();
    return measure(self);
}

static result_status status_of(status outcome, case_origin origin) {
    if (outcome == STATUS_WRONG)
        return RESULT_WRONG;
    bool skipped = (outcome == STATUS_UNSUPPORTED && origin != CASE_ASKED) ||
                   (outcome == STATUS_TOO_LARGE && origin == CASE_DEFAULT_SWEEP);
    return skipped ? RESULT_SKIPPED : RESULT_ERROR;
}

static void settle(trial *self, status outcome) {
    if (outcome == STATUS_OK) {
        self->result->status = RESULT_OK;
        self->result->verified = !self->unverified;
        xreplace(&self->result->reason, NULL);
    } else if (self->result->status != RESULT_WRONG || outcome == STATUS_WRONG) {
        result_reject(self->result, status_of(outcome, self->spec->origin), error_text());
    }
    trial_publish(self);
}

status trial_run(void *link) {
    const bench_case *spec = ((trial_link *)link)->spec;
    trial self = {
        .spec = spec,
        .device = spec->device,
        .result = trial_blank_result(spec),
        .state = xcalloc(1, spec->benchmark->state_bytes),
        .companions = (int)((trial_link *)link)->group_size,
        .max_batch = DEFAULT_MAX_BATCH,
        .sample_seconds =
            spec->device->kind == DEVICE_CPU ? CPU_SAMPLE_SECONDS : GPU_SAMPLE_SECONDS,
        .started = clock_now(),
        .link = link,
    };
    props_set_int(self.result->details, KEY_LOADED_DEVICES, self.companions);
    status outcome = attach(&self);
    bool attached = outcome == STATUS_OK;
    if (attached)
        outcome = measure(&self);
    bool torn_down = false;
    if (self.start_again) {
        settle(&self, outcome);
        outcome = spec->benchmark->teardown(&self);
        torn_down = outcome != STATUS_OK;
        if (!torn_down)
            outcome = measure_again(&self);
    }
    self.link->phase = PHASE_SAMPLED;
    settle(&self, outcome);

    if (attached) {
        /* A stop keeps the name of the step that it cut short. */
        if (outcome != STATUS_STOPPED)
            watchdog_step("cleaning up after %s", spec->benchmark->name);
        status_keeper cleanup = {0};
        if (!torn_down)
            status_keep(&cleanup, spec->benchmark->teardown(&self));
        status_keep(&cleanup, self.device->ops->close_stream(self.stream));
        bool harmless = self.result->status == RESULT_OK || self.result->status == RESULT_SKIPPED;
        if (status_kept(&cleanup) != STATUS_OK && harmless)
            settle(&self, outcome = STATUS_FAILED);
    }
    free(self.state);
    result_destroy(self.result);
    return outcome;
}
