#include "transfer/memtest/memtest.h"

#include "base/clock.h"
#include "base/units.h"
#include "transfer/bounds.h"
#include "transfer/memtest/claim.h"
#include "transfer/memtest/cuda/gpu.h"
#include "transfer/memtest/fault.h"
#include "transfer/memtest/pass.h"

#include <inttypes.h>
#include <math.h>

#define SETTING_FILL_PERCENT "memtest_fill_percent"
#define SETTING_MOST_SECONDS "memtest_most_seconds"

#define PUBLISH_SECONDS 1.0
#define IDLE_NAP_SECONDS 1e-3
/* Reading this many times the cache's size pushes out what it held. */
#define EVICTING_CACHES 2
/* The estimate of a pass's time assumes this share of the memory's peak. It is on the low side, to
 * leave time for allocation. */
#define ESTIMATED_SHARE_OF_PEAK 0.7

typedef struct memtest {
    sweeper runner;
    region memory;
    uint64_t seed, free_bytes;
    int64_t passes; /* that have ended, those of the warm-up included */
    bool was_timed, in_cache;
    bool descended; /* the last sweep's direction */
    double next_publication;
} memtest;

static const memtest_engine *const engines[] = {
    [VENDOR_CPU] = &cpu_memtest_engine,
    [VENDOR_CUDA] = IF_CUDA(&cuda_memtest_engine),
};
REQUIRE_EVERY_VENDOR(engines);

static double percent_of(const memtest *self, uint64_t whole) {
    return whole ? 100 * (double)self->memory.bytes / (double)whole : NAN;
}

/* The details have these figures too, because a wrong or unfinished result loses its metrics. */
static void set_figure(result *measured, const char *name, json_t *value, const char *unit) {
    result_set_metric(measured, name, json_is_null(value) ? NAN : json_number_value(value), unit);
    props_set(measured->details, name, value);
}

static void note_coverage(trial *subject) {
    const memtest *self = subject->state;
    result *measured = subject->result;
    set_figure(measured, KEY_COVERED, value_real(percent_of(self, subject->device->memory_bytes)),
               "%");
    set_figure(measured, "covered_of_free", value_real(percent_of(self, self->free_bytes)), "%");
    set_figure(measured, KEY_TESTED_BYTES, json_integer((json_int_t)self->memory.bytes), "B");
    set_figure(measured, "passes", json_integer(self->passes), "");
}

static status open_sweeper(trial *subject) {
    memtest *self = subject->state;
    self->runner = (sweeper){.engine = engines[subject->device->vendor],
                             .queue = subject->stream,
                             .threads = (int)props_int(subject->spec->params, KEY_THREADS, 1)};
    self->memory.sweeper = &self->runner;
    status outcome = self->runner.engine->open(&self->runner);
    subject->result->library = xstrdup(self->runner.name);
    return outcome == STATUS_OK ? pass_prove_sweeps(&self->runner, self->seed) : outcome;
}

static status setup(trial *subject) {
    memtest *self = subject->state;
    const bench_case *spec = subject->spec;
    device *target = subject->device;
    result *measured = subject->result;
    const claim_request asked = {
        .bytes = (uint64_t)props_int(spec->params, KEY_SIZE_BYTES, 0),
        .fill_percent = props_real(spec->settings, SETTING_FILL_PERCENT),
        .most_seconds = props_real(spec->settings, SETTING_MOST_SECONDS),
    };
    self->seed = (uint64_t)props_int(spec->settings, SETTING_SEED, 1);
    subject->max_batch = 1;
    status outcome = claim_check_size(target, (double)asked.bytes);
    if (outcome == STATUS_OK)
        outcome = open_sweeper(subject);
    if (outcome == STATUS_OK)
        outcome = claim_memory(subject, asked, &self->memory, &self->free_bytes);
    if (outcome == STATUS_OK || outcome == STATUS_WRONG)
        note_coverage(subject);
    if (outcome != STATUS_OK)
        return outcome;
    measured->work = 2.0 * PASS_SWEEPS * (double)self->memory.bytes;
    props_set_bool(measured->details, KEY_COUNTS_READ_AND_WRITE, true);
    self->in_cache = bounds_label_cache(measured, (double)self->memory.bytes, target->cache_bytes);
    measured->peak = self->in_cache ? NAN : target->peak_gbs;
    return STATUS_OK;
}

/* A sweep that turns back begins with the words that were written last, which are still in the
 * cache. Checking the other end of the memory first sends them out to the memory. */
static status evict_before(trial *subject, const memtest_sweep *sweep) {
    memtest *self = subject->state;
    if (self->in_cache || sweep->descending == self->descended)
        return STATUS_OK;
    uint64_t bytes = subject->device->cache_bytes / MEMTEST_UNIT_BYTES * MEMTEST_UNIT_BYTES;
    bytes *= EVICTING_CACHES;
    uint64_t start = sweep->descending ? 0 : self->memory.bytes - bytes;
    return fault_search(subject, &self->memory, &(memtest_sweep){.expected = sweep->expected},
                        (region_range){start, start + bytes}, self->passes + 1);
}

static status run_pass(trial *subject) {
    memtest *self = subject->state;
    for (int i = 0; i < PASS_SWEEPS; i++) {
        memtest_sweep sweep = pass_sweep(self->seed, self->passes, i);
        trial_status(subject, "memtest  pass %" PRId64 ", sweep %d of %d (%s)  %s, no fault so far",
                     self->passes + 1, i + 1, PASS_SWEEPS, pass_test_name(&sweep),
                     format_bytes((double)self->memory.bytes).text);
        status outcome = evict_before(subject, &sweep);
        if (outcome == STATUS_OK)
            outcome = fault_search(subject, &self->memory, &sweep, region_whole(&self->memory),
                                   self->passes + 1);
        if (outcome != STATUS_OK)
            return outcome;
        self->descended = sweep.descending;
    }
    self->passes++;
    return STATUS_OK;
}

/* The sampler keeps a case at work until the others in its group have finished. Another pass could
 * outlast them by minutes, so a memory test waits instead. */
static status run(trial *subject, int64_t iterations) {
    memtest *self = subject->state;
    if (self->was_timed && !subject->timing) {
        clock_sleep(IDLE_NAP_SECONDS);
        return STATUS_OK;
    }
    self->was_timed = subject->timing;
    status outcome = STATUS_OK;
    for (int64_t i = 0; outcome == STATUS_OK && i < iterations; i++)
        outcome = run_pass(subject);
    return outcome;
}

static status after_sample(trial *subject, int64_t iterations, double seconds) {
    memtest *self = subject->state;
    (void)iterations, (void)seconds;
    note_coverage(subject);
    if (clock_now() >= self->next_publication) {
        trial_publish(subject);
        self->next_publication = clock_now() + PUBLISH_SECONDS;
    }
    return STATUS_OK;
}

/* Only the data that the last pass left behind is still unread. */
static status verify(trial *subject) {
    memtest *self = subject->state;
    status outcome =
        fault_search(subject, &self->memory, &(memtest_sweep){.expected = pass_resting_data},
                     region_whole(&self->memory), self->passes);
    if (outcome != STATUS_OK)
        return outcome;
    trial_status(subject, "memtest  %" PRId64 " pass%s over %s, no fault", self->passes,
                 self->passes == 1 ? "" : "es", format_bytes((double)self->memory.bytes).text);
    return bounds_check_peak(subject->result);
}

static status teardown(trial *subject) {
    memtest *self = subject->state;
    status_keeper first = {0};
    status_keep(&first, region_release(&self->memory));
    if (self->runner.engine)
        status_keep(&first, self->runner.engine->close(&self->runner));
    return status_kept(&first);
}

const benchmark memtest_benchmark = {
    .name = BENCHMARK_MEMTEST,
    .unit = UNIT_GBS,
    .work_counts = "bytes read plus written",
    /* The speed is not judged, so no amount of noise deserves a warning. */
    .sampling = {.min_iters = 1, .max_noise = INFINITY},
    .state_bytes = sizeof(memtest),
    .setup = setup,
    .run = run,
    .after_sample = after_sample,
    .verify = verify,
    .teardown = teardown,
};

bench_case *memtest_plan_add(plan *cases, device *target, int threads, double fill_percent,
                             json_t *settings) {
    bench_case *added = plan_add(cases, &memtest_benchmark, target, NULL, settings);
    props_set_real(plan_own_settings(added), SETTING_FILL_PERCENT, fill_percent);
    if (target->kind == DEVICE_CPU)
        props_set_int(added->params, KEY_THREADS, threads);
    return added;
}

void memtest_plan_pass(plan *cases, const device_list *devices, int threads, double fill_percent,
                       double most_seconds, json_t *settings) {
    for (size_t i = 0; i < devices->count; i++) {
        bench_case *added =
            memtest_plan_add(cases, devices->items[i], threads, fill_percent, settings);
        props_set_real(added->settings, SETTING_MOST_SECONDS, most_seconds);
        added->origin = CASE_DEFAULT;
        added->sampling.iterations = 1;
        added->sampling.is_fixed = true;
    }
}

/* The first write and the last check together move as many bytes as one more sweep. */
double memtest_pass_seconds(const device *target) {
    double bytes = (double)target->memory_bytes * claim_default_percent(target) / 100;
    double moved = 2 * (PASS_SWEEPS + 1) * bytes;
    return bytes > 0 ? moved / (1e9 * ESTIMATED_SHARE_OF_PEAK * target->peak_gbs) : NAN;
}
