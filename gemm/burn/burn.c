#include "gemm/burn/burn.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/sizes.h"
#include "base/units.h"
#include "gemm/benchmark.h"
#include "gemm/burn/history.h"
#include "gemm/burn/ring.h"
#include "gemm/verify/second_opinion.h"
#include "thread/watchdog.h"

#include <inttypes.h>
#include <math.h>

/* Outputs are checked this often, so that waiting for a check takes a small share of the time. */
#define SAMPLE_SECONDS 0.05
/* A pulse ends with a sample, so this many samples in a period keep the devices in step. */
#define SAMPLES_IN_A_PERIOD 20
/* The device waits while the host verifies a new seed's first product, so a long burn changes its
 * seed only this often. A short one changes it once, half way. */
#define SEED_SECONDS 60.0

typedef struct burn {
    workload product;
    ring outputs;
    burn_history history;
    double seconds;     /* its planned length; 0 if it runs a count of iterations */
    double period;      /* of its pulses, or 0 */
    double pulse_shift; /* how long after the first of its group it started */
    int64_t seeds;      /* how many it has used */
} burn;

static status open_outputs(trial *self) {
    burn *state = self->state;
    double bytes = 0, percent = fmax(0, props_real(self->spec->settings, SETTING_FILL));
    watchdog_step("filling the memory");
    status outcome = self->device->kind == DEVICE_CPU
                         ? STATUS_OK
                         : device_fill_bytes(self->device, percent, &bytes);
    if (outcome == STATUS_OK)
        outcome = ring_open(&state->outputs, &state->product, bytes);
    const ring_span *span = &state->outputs.span;
    self->max_batch = (int64_t)size_min(span->slot_count, RING_MAX_OUTPUTS);
    props_set_int(self->result->details, KEY_FILLED_BYTES,
                  (int64_t)(span->slot_count * span->stride));
    return outcome;
}

static void read_schedule(trial *self) {
    burn *state = self->state;
    const sampling *rule = &self->spec->sampling;
    state->seconds = rule->iterations ? 0 : rule->warmup_seconds + rule->min_seconds;
    state->period = fmax(0, props_real(self->spec->params, KEY_PULSE));
    state->seeds = 1;
    self->sample_seconds = state->period > 0
                               ? fmin(SAMPLE_SECONDS, state->period / SAMPLES_IN_A_PERIOD)
                               : SAMPLE_SECONDS;
    /* A window counts only the time under load, which is half of a pulsed burn's. */
    double window = state->seconds > 0 ? fmin(1, state->seconds / 10) : 1;
    history_open(&state->history, self, window / (state->period > 0 ? 2 : 1));
}

static status burn_setup(trial *self) {
    burn *state = self->state;
    state->product = workload_of(self);
    state->product.one_by_one = true;
    self->result->work = gemm_work(&state->product.problem);
    read_schedule(self);
    if (props_bool(self->spec->settings, SETTING_LATER_TYPE))
        props_set_bool(self->result->details, KEY_IS_LATER_TYPE, true);
    status outcome = workload_open(&state->product, self->result);
    if (outcome != STATUS_OK)
        return outcome;
    watchdog_step("verifying the first output");
    outcome = second_opinion(self, &state->product, workload_prove(&state->product));
    if (outcome != STATUS_OK)
        return outcome;
    workload_note_digest(&state->product, self->result);
    return open_outputs(self);
}

/* The share of a burn that is over. */
static double share_done(const trial *self) {
    const burn *state = self->state;
    return state->seconds > 0
               ? state->history.now / state->seconds
               : (double)state->history.checked / (double)self->spec->sampling.iterations;
}

static bool seed_is_due(const trial *self) {
    const burn *state = self->state;
    double done = share_done(self);
    return props_bool(self->spec->settings, SETTING_ROTATES_SEEDS) && done < 1 &&
           (state->history.now >= SEED_SECONDS * (double)state->seeds ||
            (state->seeds == 1 && done >= 0.5));
}

static status change_seed(trial *self) {
    burn *state = self->state;
    uint64_t seed = ++state->product.problem.seed;
    trial_status(self, "verifying the first output of seed %" PRIu64, seed);
    status outcome = workload_prove_inputs(&state->product);
    if (outcome == STATUS_WRONG)
        return fail(outcome, "with seed %" PRIu64 ", after %s (%s), %s", seed,
                    format_seconds(state->history.now).text, clock_utc().text, error_text());
    if (outcome != STATUS_OK)
        return outcome;
    workload_note_digest(&state->product, self->result);
    props_set_int(self->result->details, KEY_SEEDS, ++state->seeds);
    history_pause(&state->history, 0);
    return STATUS_OK;
}

static status burn_before_sample(trial *self, int64_t iterations) {
    burn *state = self->state;
    (void)iterations;
    if (state->history.checked > 0)
        return seed_is_due(self) ? change_seed(self) : STATUS_OK;
    history_start(&state->history);
    state->pulse_shift = state->history.started - trial_group_start(self, state->history.started);
    return STATUS_OK;
}

/* The periods count from one moment for the whole group, so a device that falls behind is in step
 * again at the next pulse. */
static status idle_between_pulses(trial *self) {
    burn *state = self->state;
    double now = state->history.now, phase = fmod(now + state->pulse_shift, state->period);
    double rest = fmin(state->period - phase, state->seconds > 0 ? state->seconds - now : INFINITY);
    if (phase < state->period / 2 || rest <= 0)
        return STATUS_OK;
    trial_status(self, "idle between two pulses");
    status outcome = watchdog_rest(rest - (history_clock(&state->history) - now));
    history_pause(&state->history, rest);
    state->history.follows_idle = rest == state->period - phase; /* or else the burn has ended */
    self->untimed_seconds += rest;
    return outcome;
}

static status burn_run(trial *self, int64_t iterations) {
    burn *state = self->state;
    return ring_run(&state->outputs, (size_t)iterations);
}

static status report_mismatch(trial *self, const ring_mismatch *bad, double now) {
    burn *state = self->state;
    int64_t output = state->history.checked + (int64_t)bad->output + 1;
    int digits = 2 * (int)dtype_size(state->product.problem.out_type);
    uint64_t poison = 0x0101010101010101ULL * state->outputs.span.poison >> (64 - 4 * digits);
    utc_text when = clock_utc();
    json_t *evidence = json_object();
    props_set_text(evidence, KEY_TIME, when.text);
    props_set_real(evidence, "elapsed_seconds", now);
    props_set_int(evidence, KEY_SEED, (int64_t)state->product.problem.seed);
    props_set_int(evidence, "output", output);
    if (state->product.problem.batch > 1)
        props_set_int(evidence, "member", (int64_t)bad->member);
    props_set_int(evidence, "row", (int64_t)bad->row);
    props_set_int(evidence, "column", (int64_t)bad->column);
    props_set_int(evidence, "offset_bytes", (int64_t)bad->offset);
    props_set_int(evidence, "differing_bytes", (int64_t)bad->bytes);
    props_set(self->result->details, "mismatch", evidence);
    return fail(STATUS_WRONG,
                "output %" PRId64 ", after %s (%s), differs from the first in %" PRIu64
                " byte%s: %s is 0x%0*" PRIx64 "%s, not 0x%0*" PRIx64,
                output, format_seconds(now).text, when.text, bad->bytes, bad->bytes == 1 ? "" : "s",
                ring_mismatch_place(&state->outputs, bad).text, digits, bad->found,
                bad->found == poison ? " (never written)" : "", digits, bad->expected);
}

static status burn_after_sample(trial *self, int64_t iterations, double seconds) {
    burn *state = self->state;
    ring_mismatch bad;
    double check_seconds = 0;
    status outcome = ring_check(&state->outputs, &bad, &check_seconds);
    if (outcome == STATUS_OK && bad.bytes)
        outcome = report_mismatch(
            self, &bad, fmax(history_clock(&state->history), state->history.now + seconds));
    if (outcome != STATUS_OK)
        return outcome;
    history_add(&state->history, iterations, seconds, check_seconds);
    self->untimed_seconds += check_seconds;
    return state->period > 0 ? idle_between_pulses(self) : STATUS_OK;
}

/* A wrong result has no rate, so it gets no table of rates either. */
static void burn_cut_short(trial *self, status outcome) {
    burn *state = self->state;
    if (state->history.checked > 0)
        history_write(&state->history, outcome != STATUS_WRONG);
}

/* Every output has been compared by now, so these two only write the summary. */
static status compared_gemm_verify(trial *self) {
    burn *state = self->state;
    sensors_await(self->sensors);
    history_write(&state->history, false);
    require_zero(json_object_clear(self->result->series), "json_object_clear");
    self->result->peak = workload_peak(&state->product, self->result);
    return STATUS_OK;
}

static status burn_verify(trial *self) {
    burn *state = self->state;
    status outcome = compared_gemm_verify(self);
    history_conclude(&state->history);
    return outcome;
}

static status burn_teardown(trial *self) {
    burn *state = self->state;
    status_keeper first = {0};
    history_close(&state->history);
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
    .cut_short = burn_cut_short,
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
    .cut_short = burn_cut_short,
    .teardown = burn_teardown,
};
