#include "gemm/burn/burn.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/sizes.h"
#include "base/units.h"
#include "gemm/benchmark.h"
#include "gemm/burn/ring.h"
#include "gemm/burn/timeline.h"
#include "gemm/verify/second_opinion.h"
#include "measure/sampler.h"
#include "thread/watchdog.h"

#include <inttypes.h>
#include <math.h>

/* Outputs are checked this often, so that waiting for a check takes a small share of the time. */
#define SAMPLE_SECONDS 0.05
/* This much stays free even with --fill 100, because the comparison needs memory too, and not all
 * free memory can be allocated. */
#define SPARE_BYTES 0x1p22
#define SPARE_SHARE 0.005

typedef struct burn {
    workload product;
    ring outputs;
    timeline history;
    double started, busy_seconds, check_seconds;
    int64_t checked;
} burn;

void burn_configure(bench_case *spec, double seconds, double fill_percent) {
    double settling = seconds >= SUSTAINED_AFTER_SECONDS + 1 ? SUSTAINED_AFTER_SECONDS : 0;
    spec->sampling = (sampling){.warmup_seconds = settling,
                                .min_iters = 1,
                                .min_seconds = seconds - settling,
                                .is_duration = true};
    json_t *settings = spec->settings ? json_copy(spec->settings) : json_object();
    props_set_real(settings, SETTING_FILL, fill_percent);
    json_decref(spec->settings);
    spec->settings = settings;
}

static status open_outputs(trial *self) {
    burn *state = self->state;
    uint64_t free_bytes = 0;
    watchdog_step("filling the memory");
    status outcome = STATUS_OK;
    if (self->device->kind != DEVICE_CPU)
        outcome = self->device->ops->free_memory(self->device, &free_bytes);
    double share = props_real(self->spec->settings, SETTING_FILL) / 100;
    double spare = fmax(SPARE_BYTES, SPARE_SHARE * (double)free_bytes);
    double bytes = fmin((double)free_bytes * fmax(share, 0), (double)free_bytes - spare);
    if (outcome == STATUS_OK)
        outcome = ring_open(&state->outputs, &state->product, bytes);
    const ring_span *span = &state->outputs.span;
    self->max_batch = (int64_t)size_min(span->slot_count, RING_MAX_OUTPUTS);
    props_set_int(self->result->details, "filled_bytes",
                  (int64_t)(span->slot_count * span->stride));
    return outcome;
}

static status burn_setup(trial *self) {
    burn *state = self->state;
    const sampling *rule = &self->spec->sampling;
    state->product = workload_of(self);
    state->product.one_by_one = true;
    state->history.work = self->result->work = gemm_work(&state->product.problem);
    state->history.window_seconds = fmin(1, (rule->warmup_seconds + rule->min_seconds) / 10);
    self->sample_seconds = SAMPLE_SECONDS;
    status outcome = workload_open(&state->product, self->result);
    if (outcome != STATUS_OK)
        return outcome;
    watchdog_step("verifying the first output");
    outcome = second_opinion(self, &state->product, workload_prove(&state->product));
    if (outcome == STATUS_OK)
        workload_note_digest(&state->product, self->result);
    return outcome == STATUS_OK ? open_outputs(self) : outcome;
}

static status burn_before_sample(trial *self, int64_t iterations) {
    burn *state = self->state;
    (void)iterations;
    if (state->checked == 0)
        state->started = clock_now();
    return STATUS_OK;
}

static status burn_run(trial *self, int64_t iterations) {
    burn *state = self->state;
    return ring_run(&state->outputs, (size_t)iterations);
}

static status report_mismatch(trial *self, const ring_mismatch *bad, double now) {
    burn *state = self->state;
    int64_t output = state->checked + (int64_t)bad->output + 1;
    int digits = 2 * (int)dtype_size(state->product.problem.out_type);
    uint64_t poison = 0x0101010101010101ULL * state->outputs.span.poison >> (64 - 4 * digits);
    utc_text when = clock_utc();
    json_t *evidence = json_object();
    props_set_text(evidence, KEY_TIME, when.text);
    props_set_real(evidence, "elapsed_seconds", now);
    props_set_int(evidence, "output", output);
    props_set_int(evidence, "row", (int64_t)bad->row);
    props_set_int(evidence, "column", (int64_t)bad->column);
    props_set_int(evidence, "offset_bytes", (int64_t)bad->offset);
    props_set_int(evidence, "differing_bytes", (int64_t)bad->bytes);
    props_set(self->result->details, "mismatch", evidence);
    return fail(STATUS_WRONG,
                "output %" PRId64 ", after %s (%s), differs from the first in %" PRIu64
                " byte%s: C[%zu][%zu] is 0x%0*" PRIx64 "%s, not 0x%0*" PRIx64,
                output, format_seconds(now).text, when.text, bad->bytes, bad->bytes == 1 ? "" : "s",
                bad->row, bad->column, digits, bad->found,
                bad->found == poison ? " (never written)" : "", digits, bad->expected);
}

/* Publishes the progress so far, which is what a burn reports if it is cut short. Every product up
 * to now has been checked. */
static void show_progress(trial *self) {
    burn *state = self->state;
    const timeline *history = &state->history;
    json_t *row = json_object();
    props_set_text(row, KEY_DEVICE, self->device->id);
    props_set_real(row, "elapsed_seconds", history->now);
    props_set_int(row, KEY_OUTPUTS_CHECKED, state->checked);
    props_set_real(row, "burst_gflops", timeline_rate(history, &history->burst));
    props_set_real(row, "latest_gflops", timeline_rate(history, &history->latest));
    props_set_real(row, "worst_gflops", timeline_rate(history, &history->worst));
    props_set(self->result->tables, "so far", json_pack("[o]", row));
    timeline_write(history, self->result);
    trial_publish(self);
    trial_status(self, "%6.0f s  %8s GFLOP/s  %5s MHz  %4s W  %4s C  %" PRId64 " outputs match",
                 history->now, format_number(timeline_rate(history, &history->latest)).text,
                 format_number(timeline_reading(&history->latest, READING_CLOCK)).text,
                 format_number(timeline_reading(&history->latest, READING_POWER)).text,
                 format_number(timeline_reading(&history->latest, READING_TEMPERATURE)).text,
                 state->checked);
}

static status burn_after_sample(trial *self, int64_t iterations, double seconds) {
    burn *state = self->state;
    ring_mismatch bad;
    double check_seconds = 0;
    status outcome = ring_check(&state->outputs, &bad, &check_seconds);
    state->busy_seconds += seconds + check_seconds;
    state->check_seconds += check_seconds;
    double now = fmax(clock_now() - state->started, state->busy_seconds);
    if (outcome == STATUS_OK && bad.bytes)
        outcome = report_mismatch(self, &bad, now);
    if (outcome == STATUS_WRONG) {
        require_zero(json_object_clear(self->result->tables), "json_object_clear");
        trial_status(self, "WRONG: %s", error_text());
    }
    if (outcome != STATUS_OK)
        return outcome;
    state->checked += iterations;
    json_t *readings = sensors_latest(self->sensors);
    if (timeline_add(&state->history, now, iterations, seconds, readings))
        show_progress(self);
    json_decref(readings);
    return STATUS_OK;
}

/* Every output has been compared by now, so this only writes the summary. */
static status compared_gemm_verify(trial *self) {
    burn *state = self->state;
    result *measured = self->result;
    require_zero(json_object_clear(measured->tables), "json_object_clear");
    require_zero(json_object_clear(measured->series), "json_object_clear");
    props_set_int(measured->details, KEY_OUTPUTS_CHECKED, state->checked);
    props_set(measured->details, KEY_SENSORS_OF_WHOLE_BURN, sensors_of_all_work(self->sensors));
    measured->peak = workload_peak(&state->product, measured);
    return STATUS_OK;
}

static status burn_verify(trial *self) {
    burn *state = self->state;
    result *measured = self->result;
    timeline *history = &state->history;
    status outcome = compared_gemm_verify(self);
    timeline_flush(history);
    timeline_write(history, measured);
    bool settled = self->spec->sampling.warmup_seconds > 0;
    if (!settled)
        result_label(measured, "too short to settle");
    result_set_metric(measured, "burst", timeline_rate(history, &history->burst), UNIT_GFLOPS);
    result_set_metric(measured, "sustained", settled ? measured->rate.median : NAN, UNIT_GFLOPS);
    result_set_metric(measured, "worst_window", timeline_rate(history, &history->worst),
                      UNIT_GFLOPS);
    result_set_metric(measured, KEY_THROTTLED,
                      history->throttling_known ? history->throttled_seconds : NAN, "s");
    result_set_metric(measured, "checking", 100 * state->check_seconds / state->busy_seconds, "%");
    props_set_real(measured->details, "worst_window_at_seconds", history->worst.end);
    props_set_real(measured->details, "elapsed_seconds", history->now);
    return outcome;
}

static status burn_teardown(trial *self) {
    burn *state = self->state;
    status_keeper first = {0};
    status_keep(&first, ring_close(&state->outputs));
    status_keep(&first, workload_close(&state->product));
    return status_kept(&first);
}

const benchmark burn_benchmark = {
    .name = BENCHMARK_BURN,
    .unit = UNIT_GFLOPS,
    .work_counts = "2*M*N*K",
    .has_regime = true,
    .sampling = {.min_iters = 1},
    .state_bytes = sizeof(burn),
    .setup = burn_setup,
    .before_sample = burn_before_sample,
    .run = burn_run,
    .after_sample = burn_after_sample,
    .verify = burn_verify,
    .teardown = burn_teardown,
};

const benchmark compared_gemm_benchmark = {
    GEMM_BENCHMARK_FIELDS,
    .state_bytes = sizeof(burn),
    .setup = burn_setup,
    .before_sample = burn_before_sample,
    .run = burn_run,
    .after_sample = burn_after_sample,
    .verify = compared_gemm_verify,
    .teardown = burn_teardown,
};
