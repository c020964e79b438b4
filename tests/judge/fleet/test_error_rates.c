/* How often seeded fleets are misjudged. The fleets are built in memory, since files would be slow.
 */
#include "base/alloc.h"
#include "base/random.h"
#include "judge/fleet/findings.h"
#include "judge/thresholds.h"

#include "tests/unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRIALS = 100, MOST_GPUS = 1024, MOST_CASES = 6, GPUS_A_HOST = 8 };

static const margins usual_margins = {.warn = LIKE_WARN_PERCENT / 100.0,
                                      .fail = LIKE_FAIL_PERCENT / 100.0};
static const char *const case_names[MOST_CASES] = {"a", "b", "c", "d", "e", "f"};
static const size_t sizes[] = {64, MOST_GPUS};
static char hosts[MOST_GPUS / GPUS_A_HOST][8], gpus[MOST_GPUS][8];
static uint64_t draws;

static double uniform(void) {
    return ((double)(random_draw(18, draws++) >> 11) + 0.5) * 0x1p-53;
}

static double normal(void) {
    double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

static double one_percent(void) {
    return 0.01 * normal();
}

/* Each of these losses spans 8% from its 1st percentile to its 99th. */
static double half_normal(void) {
    return 0.08 / 2.563 * fabs(normal());
}

static double exponential(void) {
    return 0.08 / 4.595 * -log(uniform());
}

static double gamma_2(void) {
    double first = uniform();
    return 0.08 / 6.490 * -log(first * uniform());
}

static double lognormal(void) {
    return 0.08 / 2.888 * exp(0.5 * normal());
}

/* This says who shares a draw. BY_HALVES is the mean of a host's draw and a GPU's, scaled to keep
 * the deviation. */
typedef enum sharing { BY_RESULT, BY_GPU, BY_HOST, BY_HALVES } sharing;

typedef struct design {
    double (*loss)(void);
    sharing shared;
    size_t cases;
    size_t runs, earlier_runs; /* A fleet without a baseline has no earlier runs. */
    double noise;              /* of each run */
} design;

typedef struct tally {
    int warned, failed; /* healthy fleets with any finding, and with a failure */
    int named, caught;  /* slow GPUs with any finding, and with a failure */
} tally;

static void draw_levels(const design *plan, size_t count, double *levels) {
    double of_host = 0, of_gpu = 0;
    for (size_t gpu = 0; gpu < count; gpu++) {
        if (gpu % GPUS_A_HOST == 0)
            of_host = plan->loss();
        of_gpu = plan->loss();
        for (size_t i = 0; i < plan->cases; i++)
            levels[i * count + gpu] =
                1 - (plan->shared == BY_RESULT ? plan->loss()
                     : plan->shared == BY_GPU  ? of_gpu
                     : plan->shared == BY_HOST ? of_host
                                               : (of_host + of_gpu) / M_SQRT2);
    }
}

static fleet *fleet_of(const design *plan, size_t count, const double *levels, size_t runs) {
    fleet *self = fleet_create();
    self->runs = xcalloc(1, sizeof *self->runs); /* Every sample names the first run. */
    self->sample_count = plan->cases * count;
    self->samples = xcalloc(self->sample_count, sizeof *self->samples);
    self->repeats = xcalloc(self->sample_count * runs, sizeof *self->repeats);
    for (size_t i = 0; i < plan->cases; i++)
        props_set(self->groups, case_names[i],
                  json_pack("{ssssss}", KEY_CASE, case_names[i], GROUP_DEMAND, case_names[i],
                            GROUP_KIND, "gpu"));
    for (size_t i = 0; i < self->sample_count; i++) {
        fleet_repeat *repeats = &self->repeats[i * runs];
        for (size_t j = 0; j < runs; j++)
            repeats[j] = (fleet_repeat){.rate = levels[i] * (1 + plan->noise * normal()),
                                        .started = -(double)j};
        const char *gpu = gpus[i % count];
        self->samples[i] = (fleet_sample){
            .place = {.host = hosts[i % count / GPUS_A_HOST],
                      .id = gpu,
                      .identity = gpu,
                      .started = ""},
            .likeness = case_names[i / count],
            .group = case_names[i / count],
            .peer = "",
            .rate = repeats->rate,
            .repeats = repeats,
            .repeat_count = runs,
        };
    }
    return self;
}

/* Returns the worst verdict on the GPU that has lost `loss`, or on the fleet if that is 0. */
static verdict trial(const design *plan, size_t count, double loss) {
    static double levels[MOST_CASES * MOST_GPUS];
    draw_levels(plan, count, levels);
    fleet *baseline = plan->earlier_runs ? fleet_of(plan, count, levels, plan->earlier_runs) : NULL;
    size_t slow = (size_t)(uniform() * (double)count);
    for (size_t i = 0; i < plan->cases; i++)
        levels[i * count + slow] *= 1 - loss;
    fleet *now = fleet_of(plan, count, levels, plan->runs);
    run *record = run_create();
    free(fleet_report_outliers(now, usual_margins, record));
    if (baseline)
        json_decref(fleet_report_drift(now, baseline, usual_margins, record));
    verdict worst = VERDICT_PASS;
    for (size_t i = 0; i < record->finding_count; i++) {
        const finding *each = record->findings[i];
        if (each->verdict > worst &&
            (loss == 0 || (each->device && strcmp(each->device, gpus[slow]) == 0)))
            worst = each->verdict;
    }
    run_destroy(record);
    fleet_destroy(now);
    fleet_destroy(baseline);
    return worst;
}

static tally tally_of(design plan, size_t count, double loss) {
    tally self = {0};
    draws = 0;
    for (int i = 0; i < TRIALS; i++) {
        verdict healthy = trial(&plan, count, 0), slow = trial(&plan, count, loss);
        self.warned += healthy != VERDICT_PASS;
        self.failed += healthy == VERDICT_FAIL;
        self.named += slow != VERDICT_PASS;
        self.caught += slow == VERDICT_FAIL;
    }
    print_message("%zu GPUs, sharing %d, %zu cases, %zu runs against %zu: healthy %d warn and %d "
                  "fail; slow %d named and %d fail\n",
                  count, (int)plan.shared, plan.cases, plan.runs, plan.earlier_runs, self.warned,
                  self.failed, self.named, self.caught);
    return self;
}

static void check_tight(design plan, size_t count) {
    tally found = tally_of(plan, count, 0.07);
    assert_int_equal(found.failed, 0);
    assert_in_range(found.warned, 0, 2);
    assert_in_range(found.named, 95, TRIALS);
}

static void a_spread_of_one_percent(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        check_tight((design){one_percent, BY_GPU, 1, 1, 0, 0}, sizes[i]);
        check_tight((design){one_percent, BY_RESULT, 4, 1, 0, 0}, sizes[i]);
    }
    check_tight((design){one_percent, BY_HALVES, 6, 1, 0, 0.002}, 64);
}

static void check_tail(design plan, size_t count) {
    tally found = tally_of(plan, count, 0.2);
    assert_in_range(found.failed, 0, 10);
    assert_in_range(found.caught, 95, TRIALS);
}

static void a_slow_tail(void **state) {
    (void)state;
    double (*const shapes[])(void) = {half_normal, exponential, gamma_2, lognormal};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        check_tail((design){shapes[i], BY_GPU, 1, 1, 0, 0}, 64);
        check_tail((design){shapes[i], BY_GPU, 1, 1, 0, 0}, MOST_GPUS);
        check_tail((design){shapes[i], BY_HOST, 1, 1, 0, 0.005}, 64);
        check_tail((design){shapes[i], BY_HALVES, 6, 1, 0, 0.002}, 64);
        check_tail((design){shapes[i], BY_RESULT, 4, 1, 0, 0}, 64);
    }
    check_tail((design){exponential, BY_HOST, 1, 1, 0, 0.005}, MOST_GPUS);
    check_tail((design){exponential, BY_RESULT, 4, 1, 0, 0}, MOST_GPUS);
}

static void check_drift(design plan, size_t count) {
    tally found = tally_of(plan, count, 0.03);
    assert_int_equal(found.failed, 0);
    assert_in_range(found.warned, 0, 5);
    assert_in_range(found.named, 90, TRIALS);
}

static void four_results_against_a_baseline(void **state) {
    (void)state;
    const size_t counts[] = {1, 2, 4, 8, 64, MOST_GPUS};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        check_drift((design){one_percent, BY_GPU, 4, 1, 1, 0.005}, counts[i]);
        check_drift((design){one_percent, BY_GPU, 1, 4, 4, 0.005}, counts[i]);
    }
    check_drift((design){one_percent, BY_GPU, 1, 4, 1, 0.005}, 64);
    check_drift((design){one_percent, BY_GPU, 1, 1, 4, 0.005}, 64);
}

int main(void) {
    props_init();
    for (unsigned i = 0; i < MOST_GPUS; i++) {
        snprintf(hosts[i / GPUS_A_HOST], sizeof *hosts, "n%u", i / GPUS_A_HOST);
        snprintf(gpus[i], sizeof *gpus, "g%u", i);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spread_of_one_percent),
        cmocka_unit_test(a_slow_tail),
        cmocka_unit_test(four_results_against_a_baseline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
