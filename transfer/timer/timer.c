#include "transfer/timer/timer.h"

#include "base/units.h"
#include "measure/sampler.h"
#include "measure/samples.h"
#include "thread/watchdog.h"
#include "transfer/timer/cuda/spin.h"

#include <math.h>
#include <time.h>

#define TOLERANCE 0.01
#define STOLEN_SHARE 0.1 /* the mean may exceed the median by this share */
/* Starting and stopping a healthy timer may cost this much, however short the work is. */
#define GPU_SLACK_SECONDS 10e-6
#define CPU_SLACK_SECONDS 2e-6
/* By the host's clock, the quickest launch and wait may add at most this much. */
#define ROUND_TRIP_SECONDS 250e-6
/* An untimed kernel of this length keeps the GPU busy while the timed one is queued, so that the
 * latency of the launch is not measured. */
#define LEAD_IN_SECONDS 100e-6

typedef struct timer_case {
    double asked;
    void *kernel;    /* NULL on the CPU */
    samples by_host; /* from before the launch until the wait returns */
} timer_case;

/* Reads the hardware's raw clock. Unlike the clock that the CPU's timer reads, it is never sped up
 * or slowed down by NTP. */
static status raw_clock_read(double *seconds) {
    struct timespec now;
    if (clock_gettime(CLOCK_MONOTONIC_RAW, &now) != 0)
        return fail(STATUS_FAILED, "the host has no raw clock");
    *seconds = (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
    return STATUS_OK;
}

static status spin_on_host(stream *queue, void *kernel, double seconds) {
    (void)queue, (void)kernel;
    double start = 0;
    status outcome = raw_clock_read(&start);
    for (double now = start; outcome == STATUS_OK && now - start < seconds;)
        outcome = raw_clock_read(&now);
    return outcome;
}

static const struct spinner {
    status (*find_kernel)(device *gpu, void **kernel); /* NULL where there is none to load */
    status (*spin)(stream *queue, void *kernel, double seconds);
} spinners[] = {
    [VENDOR_CPU] = {NULL, spin_on_host},
    [VENDOR_CUDA] = {IF_CUDA(cuda_spin_find), IF_CUDA(cuda_spin_launch)},
};
REQUIRE_EVERY_VENDOR(spinners);

static status spin(trial *subject, double seconds) {
    const timer_case *self = subject->state;
    return spinners[subject->device->vendor].spin(subject->stream, self->kernel, seconds);
}

static status setup(trial *subject) {
    timer_case *self = subject->state;
    self->asked = props_real(subject->spec->params, KEY_DURATION);
    subject->max_batch = 1;
    watchdog_allow(2 * self->asked);
    const struct spinner *own = &spinners[subject->device->vendor];
    return own->find_kernel ? own->find_kernel(subject->device, &self->kernel) : STATUS_OK;
}

static status before_sample(trial *subject, int64_t iterations) {
    const timer_case *self = subject->state;
    (void)iterations;
    return self->kernel ? spin(subject, LEAD_IN_SECONDS) : STATUS_OK;
}

static status run(trial *subject, int64_t iterations) {
    const timer_case *self = subject->state;
    status outcome = STATUS_OK;
    for (int64_t i = 0; i < iterations && outcome == STATUS_OK; i++)
        outcome = spin(subject, self->asked);
    return outcome;
}

/* On a GPU, this runs the kernel once more from idle, and times it by the host's clock. The CPU's
 * timer already is that clock. */
static status after_sample(trial *subject, int64_t iterations, double seconds) {
    timer_case *self = subject->state;
    status outcome = STATUS_OK;
    if (self->kernel)
        outcome = sampler_time_batch(subject, BY_HOST, iterations, &seconds);
    if (subject->timing)
        samples_add(&self->by_host, iterations, seconds);
    return outcome;
}

static void judge_device(trial *subject) {
    const timer_case *self = subject->state;
    double measured = subject->result->seconds.median;
    double slack = self->kernel ? GPU_SLACK_SECONDS : CPU_SLACK_SECONDS;
    if (fabs(measured - self->asked) <= fmax(TOLERANCE * self->asked, slack))
        return;
    subject->unverified = true;
    result_warn(
        subject->result, "the timer of %s gives %s for %s, so its timings cannot be trusted: %s",
        subject->device->id, format_seconds(measured).text, format_seconds(self->asked).text,
        self->kernel ? "stop other work on the GPU, and any profiler"
                     : "stop other work, and look at the kernel's clocksource and at NTP");
}

/* Interruptions hardly change the median time of short work, but they raise its mean. They deserve
 * a warning, because every sample of longer work would be interrupted and so slowed. */
static void judge_steadiness(trial *subject) {
    result *measured = subject->result;
    if (measured->seconds.mean > measured->seconds.median * (1 + STOLEN_SHARE) + GPU_SLACK_SECONDS)
        result_warn(
            measured,
            "work on %s is often interrupted, so rates will be low and unsteady: stop other work",
            subject->device->id);
}

/* The kernel and the events read the same GPU clock, so only the host can tell whether that clock
 * is wrong. A busy host can only make a launch take longer, so the quickest launch is the one to
 * judge. */
static void judge_host(trial *subject, double quickest) {
    const timer_case *self = subject->state;
    bool early = quickest < self->asked * (1 - TOLERANCE);
    if (!early && quickest <= self->asked * (1 + TOLERANCE) + ROUND_TRIP_SECONDS)
        return;
    subject->unverified = true;
    result_warn(subject->result, "%s on %s takes %s by the host's clock: %s",
                format_seconds(self->asked).text, subject->device->id,
                format_seconds(quickest).text,
                early ? "one of the two clocks is wrong, or a wait returns too soon; timings "
                        "cannot be trusted"
                      : "one of the two clocks is wrong, or launches are slow; stop other work on "
                        "the GPU and the host");
}

static status verify(trial *subject) {
    const timer_case *self = subject->state;
    result *measured = subject->result, host = {0};
    samples_summarise(&self->by_host, &host);
    double median = measured->seconds.median;
    result_set_metric(measured, KEY_ERROR, 100 * (median - self->asked) / self->asked, "%");
    result_set_metric(measured, "host_time", host.seconds.median, "s");
    result_set_metric(measured, "launch_overhead", fmax(0, host.seconds.median - self->asked), "s");
    result_set_metric(measured, "noise", 100 * (measured->seconds.p99 - median) / median, "%");
    judge_device(subject);
    judge_steadiness(subject);
    if (self->kernel)
        judge_host(subject, host.seconds.min);
    return STATUS_OK;
}

static status teardown(trial *subject) {
    samples_clear(&((timer_case *)subject->state)->by_host);
    return STATUS_OK;
}

const benchmark timer_benchmark = {
    .name = BENCHMARK_TIMER,
    .sampling = {.warmup = 2, .min_iters = 5, .min_seconds = 0.25},
    .state_bytes = sizeof(timer_case),
    .setup = setup,
    .before_sample = before_sample,
    .run = run,
    .after_sample = after_sample,
    .verify = verify,
    .teardown = teardown,
};
