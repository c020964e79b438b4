#include "accept/criteria.h"
#include "accept/health.h"
#include "accept/plan.h"
#include "accept/retry.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/options/gemm_options.h"
#include "gemm/plan.h"
#include "gemm/problem.h"
#include "record/verdict.h"
#include "sharding/benchmark.h"

static const axis check_options[] = {
    {"level", 0, AXIS_CHOICE, .choices = ACCEPT_LEVEL_NAMES, .fallback = "quick", .value = "LEVEL",
     .help = "how thorough"},
    {"expect-gpus", 0, AXIS_COUNT, .zero = true, .max = 1e6, .value = "N",
     .help = "fail with fewer GPUs"},
    {"min-gflops", 0, AXIS_NUMBER, .value = "X", .help = "fail any product that is slower"},
    {"min-gbs", 0, AXIS_NUMBER, .value = "X", .help = "fail any transfer that is slower"},
    {"limits", 0, AXIS_TEXT, .value = "FILE",
     .help = "a table of least rates, at most 1 MiB: model, benchmark, dtype, min"},
    {"baseline", 0, AXIS_TEXT, .value = "FILE", .help = "a saved run to hold the rates against"},
    {"ignore", 0, AXIS_CHOICE, .many = true, .choices = "model,siblings", .value = "WHAT",
     .help = "do not hold the rates against this"},
    {"quiet", 'q', AXIS_FLAG, .help = "print only the last line"},
    {"size", 0, AXIS_COUNT, .many = true, .max = GEMM_MAX_DIMENSION, .value = "N",
     .help = "M, N and K; a small product's speed cannot be judged"},
    {"dtype", 0, AXIS_DTYPE, .many = true, .value = "TYPE",
     .help = "in place of the level's types"},
    {"blas", 0, AXIS_TEXT, .value = "LIBRARY",
     .help = "a CBLAS library to measure in place of OpenBLAS"},
    {"duration", 0, AXIS_DURATION, .fallback = "13m", .value = "DURATION",
     .help = "of the burn of --level full"},
    /* Within the minute after which Slurm kills a health check. */
    {"hang-timeout", 0, AXIS_DURATION, .fallback = "30s", .value = "DURATION",
     .help = "give up on a call that takes this much longer than its work can explain"},
    {0},
};

static void note_times(run *record, const char *level, double seconds) {
    json_t *row = json_object();
    props_set_text(row, "level", level);
    props_set_real(row, "driver_start_seconds", props_real(record->details, KEY_STARTUP_SECONDS));
    props_set_real(row, "check_seconds", seconds);
    props_set(record->tables, KEY_TIME, json_pack("[o]", row));
}

static status measure_and_judge(session *self, const plan *cases, const criteria *rules) {
    node_watch *watch = accept_health_begin(self);
    double started = clock_now();
    status_keeper first = {0};
    status_keep(&first, accept_measure(&self->measuring, cases, rules));
    accept_health_end(self, watch, rules);
    sharded_add_findings(self->record);
    note_times(self->record, options_text(self->options, "level"), clock_now() - started);
    return status_kept(&first);
}

static status run_check(session *self) {
    accept_level level = text_find(ACCEPT_LEVEL_NAMES, options_text(self->options, "level"));
    if (level != LEVEL_FULL && options_given(self->options, "duration"))
        return fail(STATUS_USAGE, "--duration is that of the burn, which only --level full has");
    acceptance_criteria asked = {0};
    const gemm_products products = gemm_options_products(self->options);
    plan cases = {0};
    self->summary_only = options_given(self->options, "quiet");
    self->measuring.refreshes = level != LEVEL_QUICK;
    self->conclude = accept_health_conclude;
    status outcome = acceptance_criteria_read(self->options, &asked);
    if (outcome == STATUS_OK)
        outcome = gemm_prepare(&self->measuring, &products);
    if (outcome == STATUS_OK) {
        status_keeper first = {0};
        status_keep(&first, measure_select_devices(&self->measuring));
        /* A GPU that was named and is not there may be the one that is missing. */
        if (first.first != STATUS_STOPPED)
            status_keep(&first, acceptance_criteria_count_gpus(self));
        outcome = status_kept(&first);
    }
    if (outcome == STATUS_OK)
        outcome = accept_plan(self, level, &cases);
    /* Where GPUs are missing, that is the news, and not that their limits match nothing. */
    if (outcome == STATUS_OK && verdict_of(self->record, false) != VERDICT_FAIL)
        outcome = acceptance_criteria_fit_plan(&asked, self->record, &cases);
    if (outcome == STATUS_OK)
        outcome = measure_and_judge(self, &cases, &asked.rules);
    plan_clear(&cases);
    acceptance_criteria_clear(&asked);
    return outcome;
}

const command check_command = {
    .name = "check",
    .order = 85,
    .summary = "is this node fit for work? A verdict, and its cause",
    .description = "Measures the node, proves the results correct, reads its health, and holds "
                   "each rate against\n"
                   "the model's, its siblings' and any limits. A slow result is measured again "
                   "before it fails.\n"
                   "  quick     seconds: bf16 and f32 products, device memory, host links\n"
                   "  standard  about 2 minutes: every type, the sustained rate, peer copies, the "
                   "sharded product\n"
                   "  full      about 15 minutes: also a burn over the GPUs' memory",
    .examples = "gemmbench check\n"
                "gemmbench check --expect-gpus 8 --quiet --save /var/log/gemmbench-%h.json\n"
                "gemmbench check --level standard --limits limits.csv --baseline last-month.json",
    .tables = (const axis *const[]){check_options, device_options, grouping_options,
                                    sampling_options, run_options, output_options, NULL},
    .measures = true,
    .run = run_check,
};
