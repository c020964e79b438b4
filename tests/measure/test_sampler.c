/* The sampler and the runner, on a device whose clock is a script. */
#include "base/clock.h"
#include "base/random.h"
#include "base/stats.h"
#include "device/cpu/cpu.h"
#include "measure/measure.h"
#include "measure/samples.h"
#include "record/verdict.h"
#include "thread/watchdog.h"

#include "tests/unit.h"

#include <math.h>
#include <stdatomic.h>

typedef struct script {
    double seconds, noise;    /* of an iteration; its spread as a share */
    double slow_after, pause; /* it takes twice as long from this time on; real seconds a sample */
    status setup, verify, teardown;
    double elapsed;
    _Atomic int64_t iterations;
    struct script *watched; /* timed work waits for `awaits` iterations of that one */
    int64_t awaits;
} script;

static _Thread_local double sample_seconds;

static status start_timer(stream *queue) {
    (void)queue;
    sample_seconds = 0;
    return STATUS_OK;
}

static status stop_timer(stream *queue, double *seconds) {
    (void)queue;
    *seconds = sample_seconds;
    return STATUS_OK;
}

static status scripted(status outcome) {
    error_set("as scripted");
    return outcome;
}

static status setup(trial *self) {
    self->result->work = 1e9;
    return scripted(((script *)self->spec->context)->setup);
}

static status iterate(trial *self, int64_t iterations) {
    script *plot = self->spec->context;
    double draw = (double)(random_draw(1, (uint64_t)plot->iterations) % 2001) / 1000 - 1;
    bool slow = plot->slow_after > 0 && plot->elapsed >= plot->slow_after;
    sample_seconds = (double)iterations * plot->seconds * (1 + plot->noise * draw) * (slow ? 2 : 1);
    plot->elapsed += sample_seconds;
    plot->iterations += iterations;
    clock_sleep(plot->pause);
    bool awaiting = plot->watched && self->timing;
    for (int waits = 0; awaiting && plot->watched->iterations < plot->awaits && waits < 30000;
         waits++)
        clock_sleep(0.001);
    return STATUS_OK;
}

static status verify(trial *self) {
    self->result->peak = 1e7;
    return scripted(((script *)self->spec->context)->verify);
}

static status teardown(trial *self) {
    return scripted(((script *)self->spec->context)->teardown);
}

static const benchmark kind = {.name = "scripted",
                               .unit = UNIT_GFLOPS,
                               .has_regime = true,
                               .setup = setup,
                               .run = iterate,
                               .verify = verify,
                               .teardown = teardown};
static device_ops ops;
static device target;
static run *record;

static bench_case *add(plan *cases, script *plot, sampling rule) {
    bench_case *added = plan_add(cases, &kind, &target, NULL, NULL);
    added->context = plot;
    added->sampling = rule;
    return added;
}

static const result *measure_as_group(plan *cases) {
    run_destroy(record);
    record = run_create();
    plan_join(cases, 0);
    assert_int_equal(measure_plan(&(measure_context){.record = record}, cases), STATUS_OK);
    plan_clear(cases);
    return record->results[0];
}

static const result *measure(script *plot, sampling rule) {
    plan cases = {0};
    add(&cases, plot, rule);
    return measure_as_group(&cases);
}

static void both_minimums_are_met(void **state) {
    (void)state;
    const result *got =
        measure(&(script){.seconds = 1}, (sampling){.min_iters = 7, .min_seconds = 3});
    assert_int_equal(got->iterations, 7);
    assert_true(got->rate.median == 1 && got->verified);
    assert_int_equal(
        measure(&(script){.seconds = 1}, (sampling){.min_iters = 2, .min_seconds = 5})->iterations,
        5);
}

static void short_work_is_batched_and_counted_exactly(void **state) {
    (void)state;
    const result *got =
        measure(&(script){.seconds = 1e-6}, (sampling){.warmup = 1, .iterations = 100003});
    assert_int_equal(got->iterations, 100003);
    assert_in_range(got->samples, 5, 200);
    assert_float_equal(got->rate.median / 1e6, 1, 1e-6);
}

static void slow_samples_are_kept_and_the_regime_is_labelled(void **state) {
    (void)state;
    const result *got =
        measure(&(script){.seconds = 1, .slow_after = 5}, (sampling){.iterations = 7});
    assert_true(got->rate.median == 1 && got->rate.worst == 0.5);
    assert_true(props_is(got->params, "regime", "burst"));
    got = measure(&(script){.seconds = 1, .slow_after = 2},
                  (sampling){.warmup_seconds = 10, .iterations = 3});
    assert_true(got->rate.best == 0.5);
    assert_true(props_is(got->params, "regime", "sustained"));
}

static void noise_is_sampled_away_or_warned_of(void **state) {
    (void)state;
    sampling rule = {.min_iters = 1, .max_noise = 2, .max_seconds = 1e6};
    const result *got = measure(&(script){.seconds = 1, .noise = 0.3}, rule);
    assert_true(result_noise_percent(got) <= 2);
    assert_in_range(got->iterations, 100, 5000);
    assert_int_equal(json_array_size(got->warnings), 0);
    rule.max_seconds = 20;
    got = measure(&(script){.seconds = 1, .noise = 0.3}, rule);
    assert_in_range(got->iterations, 15, 25);
    assert_contains(json_string_value(json_array_get(got->warnings, 0)), "noisy");
}

static void impossible_rates_are_flagged(void **state) {
    (void)state;
    const result *got = measure(&(script){.seconds = 1e-8}, (sampling){.iterations = 5});
    assert_contains(json_string_value(json_array_get(got->warnings, 0)), "above the device's peak");
    assert_int_equal(measure(&(script){0}, (sampling){.iterations = 5})->status, RESULT_ERROR);
}

static void a_device_stays_loaded_until_the_last_has_finished(void **state) {
    (void)state;
    script quick = {.seconds = 0.001, .pause = 0.001},
           slow = {.seconds = 0.001, .watched = &quick, .awaits = 10};
    plan cases = {0};
    add(&cases, &quick, (sampling){.iterations = 2});
    add(&cases, &slow, (sampling){.iterations = 2});
    assert_int_equal(measure_as_group(&cases)->iterations, 2);
    assert_true(quick.iterations >= slow.awaits);
}

static void a_clock_that_is_ahead_does_no_work_while_it_waits(void **state) {
    (void)state;
    script quick = {.seconds = 1000}, slow = {.seconds = 1000, .pause = 0.05};
    plan cases = {0};
    add(&cases, &quick, (sampling){.iterations = 2});
    add(&cases, &slow, (sampling){.iterations = 2});
    assert_int_equal(measure_as_group(&cases)->iterations, 2);
    assert_int_equal(quick.iterations, 2);
}

static void the_sensors_are_read_by_the_devices_clock(void **state) {
    (void)state;
    const result *got = measure(&(script){.seconds = 1e-6}, (sampling){.iterations = 1});
    assert_true(props_int(got->sensors, "samples", 0) >= 1);
    got = measure(&(script){.seconds = 1000}, (sampling){.iterations = 50});
    assert_true(props_int(got->sensors, "samples", 0) >= 50);
}

static void failures_give_the_right_status_and_verdict(void **state) {
    (void)state;
    static const struct {
        status setup, verify, teardown;
        case_origin origin;
        result_status expected;
        int exit_code; /* beside a case that passes */
    } rows[] = {
        {STATUS_UNSUPPORTED, 0, 0, CASE_DEFAULT, RESULT_SKIPPED, 0},
        {STATUS_UNSUPPORTED, 0, 0, CASE_ASKED, RESULT_ERROR, 4},
        {STATUS_TOO_LARGE, 0, 0, CASE_DEFAULT_SWEEP, RESULT_SKIPPED, 0},
        {STATUS_TOO_LARGE, 0, 0, CASE_DEFAULT, RESULT_ERROR, 4},
        {STATUS_FAILED, 0, 0, CASE_DEFAULT_SWEEP, RESULT_ERROR, 4},
        {0, 0, STATUS_FAILED, CASE_ASKED, RESULT_ERROR, 4},
        {0, STATUS_WRONG, STATUS_FAILED, CASE_DEFAULT, RESULT_WRONG, 3},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        script plot = {.seconds = 1,
                       .setup = rows[i].setup,
                       .verify = rows[i].verify,
                       .teardown = rows[i].teardown};
        script healthy = {.seconds = 1};
        plan cases = {0};
        add(&cases, &plot, (sampling){.iterations = 1})->origin = rows[i].origin;
        add(&cases, &healthy, (sampling){.iterations = 1});
        const result *got = measure_as_group(&cases);
        assert_int_equal(got->status, rows[i].expected);
        assert_true(isnan(got->rate.median) && !got->verified);
        assert_string_equal(got->reason, "as scripted");
        assert_int_equal(verdict_exit_code(verdict_of(record, true)), rows[i].exit_code);
    }
}

static void a_wrong_result_stays_seen_when_it_is_dropped(void **state) {
    (void)state;
    script healthy = {.seconds = 1}, wrong = {.seconds = 1, .verify = STATUS_WRONG};
    plan cases = {0};
    add(&cases, &healthy, (sampling){.iterations = 1});
    add(&cases, &healthy, (sampling){.iterations = 1});
    add(&cases, &wrong, (sampling){.iterations = 1});
    plan_join(&cases, 1);
    assert_int_equal(cases.group_count, 2);
    assert_int_equal(plan_group(&cases, 1).count, 2);
    measure_context context = {.record = run_create(), .sampling.iterations = 3};
    result **results = measure_group(&context, &cases, 1);
    assert_int_equal(results[0]->iterations, 3);
    assert_int_equal(cases.cases[1]->sampling.iterations, 1);
    assert_int_equal(results[1]->status, RESULT_WRONG);
    result_destroy(results[0]);
    result_destroy(results[1]);
    free(results);
    assert_int_equal(context.record->result_count, 0);
    assert_int_equal(verdict_of(context.record, true), VERDICT_WRONG);
    run_destroy(context.record);
    plan_clear(&cases);
}

static void a_run_that_measured_nothing_is_incomplete(void **state) {
    (void)state;
    script plot = {.setup = STATUS_UNSUPPORTED};
    plan cases = {0};
    add(&cases, &plot, (sampling){0})->origin = CASE_DEFAULT;
    assert_int_equal(measure_as_group(&cases)->status, RESULT_SKIPPED);
    assert_int_equal(verdict_of(record, true), VERDICT_INCOMPLETE);
    run_add_finding(record, VERDICT_FAIL, "slow", NULL, "slow");
    assert_int_equal(verdict_of(record, true), VERDICT_FAIL);
}

static void millions_of_samples_keep_their_extremes_and_median(void **state) {
    (void)state;
    samples taken = {0};
    for (int i = 1; i <= 1000000; i++)
        samples_add(&taken, 2, 2.0 * i);
    result got = {0};
    samples_summarise(&taken, &got);
    assert_true(taken.kept_count <= 65536 && got.seconds.min == 1 && got.seconds.max == 1e6);
    assert_float_equal(got.seconds.median, 5e5, 50);
    assert_float_equal(got.seconds.p99, 9.9e5, 50);
    samples_clear(&taken);
}

static void the_interval_holds_the_median_95_times_in_100(void **state) {
    (void)state;
    enum { TRIALS = 4000 };
    for (size_t count = 6; count <= 100; count += count / 2) {
        int held = 0;
        for (int trial_number = 0; trial_number < TRIALS; trial_number++) {
            double values[100], low, high;
            for (size_t i = 0; i < count; i++)
                values[i] = (double)(int64_t)random_draw((uint64_t)trial_number, i);
            stats_sort(values, count);
            stats_median_interval(values, count, &low, &high);
            held += low < 0 && high > 0;
        }
        assert_in_range(held, TRIALS * 94 / 100, TRIALS * 995 / 1000);
    }
}

int main(void) {
    ops = *cpu_device()->ops;
    ops.start_timer = start_timer;
    ops.stop_timer = stop_timer;
    target = *cpu_device();
    target.ops = &ops;
    if (watchdog_start(0, 60) != STATUS_OK)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_minimums_are_met),
        cmocka_unit_test(short_work_is_batched_and_counted_exactly),
        cmocka_unit_test(slow_samples_are_kept_and_the_regime_is_labelled),
        cmocka_unit_test(noise_is_sampled_away_or_warned_of),
        cmocka_unit_test(impossible_rates_are_flagged),
        cmocka_unit_test(a_device_stays_loaded_until_the_last_has_finished),
        cmocka_unit_test(a_clock_that_is_ahead_does_no_work_while_it_waits),
        cmocka_unit_test(the_sensors_are_read_by_the_devices_clock),
        cmocka_unit_test(failures_give_the_right_status_and_verdict),
        cmocka_unit_test(a_wrong_result_stays_seen_when_it_is_dropped),
        cmocka_unit_test(a_run_that_measured_nothing_is_incomplete),
        cmocka_unit_test(millions_of_samples_keep_their_extremes_and_median),
        cmocka_unit_test(the_interval_holds_the_median_95_times_in_100),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
