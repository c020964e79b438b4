#include "sharding/benchmark.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"
#include "fabric/job/blame.h"
#include "fabric/job/job.h"
#include "sharding/local_shards.h"
#include "sharding/summary.h"
#include "thread/stop.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>

/* Long enough to hide the waking of the shards' threads. */
#define SAMPLE_SECONDS 0.05
/* The default deadline is this many hang timeouts more than the slowest healthy machine needs. */
#define DEADLINE_TIMEOUTS 10

typedef struct sharded {
    local_shards *local;
    double allowed, deadline_at;
    bool ranks_agree; /* the case has ended in the same way in every process */
} sharded;

/* Every step returns through this function, so that a failed result names the rank at fault. */
static status record_alarm(trial *self, status outcome) {
    const sharded *state = self->state;
    if (outcome != STATUS_OK)
        blame_list_alarm(state->local->statuses, self->result);
    return outcome;
}

/* Every single wait has its own time limit. This deadline ends a job that keeps making progress,
 * but far too slowly. */
static double default_deadline(const trial *self, const local_shards *shards) {
    const sampling *rule = &self->spec->sampling;
    if (isfinite(stop_seconds_left()) || job_rank() != 0)
        return INFINITY;
    double timed = (double)(rule->iterations ? rule->iterations : rule->min_iters);
    return DEADLINE_TIMEOUTS * watchdog_hang_timeout() +
           2 * (rule->warmup_seconds + rule->min_seconds + rule->max_seconds) +
           ((double)rule->warmup + timed + 2) * local_shards_slowest_seconds(shards);
}

static status sharded_setup(trial *self) {
    sharded *state = self->state;
    gemm_problem whole = gemm_problem_of(self->spec);
    self->result->work = gemm_work(&whole);
    self->sample_seconds = SAMPLE_SECONDS;
    if (self->device->kind != DEVICE_CPU && props_int(self->spec->params, KEY_SHARDS, 1) > 1)
        xreplace(&self->result->device, "gpu");
    status outcome = local_shards_open(self, &state->local);
    state->ranks_agree = outcome != STATUS_OK;
    if (outcome != STATUS_OK)
        return record_alarm(self, outcome);
    state->allowed = default_deadline(self, state->local);
    state->deadline_at = clock_now() + state->allowed;
    props_set_real(self->result->details, "default_deadline_seconds", state->allowed);
    return STATUS_OK;
}

static status sharded_reset(trial *self) {
    sharded *state = self->state;
    status outcome = local_shards_do(state->local, shard_poison, self->result);
    state->ranks_agree = outcome != STATUS_OK;
    return record_alarm(self, outcome);
}

static status sharded_agree(trial *self, double *values, int count) {
    return record_alarm(self, job_max(values, count));
}

static status sharded_before_sample(trial *self, int64_t iterations) {
    (void)iterations;
    const sharded *state = self->state;
    if (clock_now() > state->deadline_at) {
        char *reason = xformat("the default deadline of %s passed (--deadline replaces it)",
                               format_seconds(state->allowed).text);
        stop_request(reason);
        free(reason);
    }
    return sharded_agree(self, &(double){0}, 1); /* the ranks start together */
}

static status sharded_run(trial *self, int64_t iterations) {
    const sharded *state = self->state;
    return record_alarm(self, local_shards_iterate(state->local, iterations));
}

/* The last rank to reach the all-reduce waits for nobody, so its time there is pure communication.
 * Any more time that another rank spends there is waiting. The least time is found as the maximum
 * of the negated times. */
static status sharded_after_sample(trial *self, int64_t iterations, double seconds) {
    (void)iterations, (void)seconds;
    const local_shards *own = ((sharded *)self->state)->local;
    if (!self->timing)
        return STATUS_OK;
    double negated = -INFINITY;
    for (int i = 0; i < own->config.own_shards; i++)
        negated = fmax(negated, -own->shards[i].newest.remainder);
    status outcome = sharded_agree(self, &negated, 1);
    for (int i = 0; outcome == STATUS_OK && i < own->config.own_shards; i++) {
        shard *each = &own->shards[i];
        samples_add(&each->compute, 1, each->newest.work);
        samples_add(&each->wait, 1, each->newest.remainder + negated);
        samples_add(&each->communication, 1, -negated);
    }
    return outcome;
}

static status summarise(const local_shards *own, result *into) {
    json_t *summaries = json_array(), *ranks = NULL;
    for (int i = 0; i < own->config.own_shards; i++)
        list_add(summaries, summary_of_shard(&own->shards[i]));
    status outcome = job_concatenate(summaries, &ranks);
    if (outcome == STATUS_OK)
        summary_write(ranks, &own->config, into);
    json_decref(ranks);
    return outcome;
}

static status sharded_verify(trial *self) {
    sharded *state = self->state;
    /* The sensors are those of one device, so they must not be related to the rate of all
     * devices. */
    if (state->local->config.shards > 1) {
        props_set(self->result->details, KEY_FIRST_RANK_SENSORS, self->result->sensors);
        self->result->sensors = json_object();
    }
    status_keeper checked = {0};
    status_keep(&checked, local_shards_verify(state->local, self->result));
    if (checked.first == STATUS_WRONG && self->device->kind != DEVICE_CPU && !self->start_again)
        self->start_again = local_shards_drops_algorithm(state->local, self->result);
    status outcome = status_kept(&checked);
    if (outcome == STATUS_OK)
        outcome = summarise(state->local, self->result);
    state->ranks_agree = true;
    return record_alarm(self, outcome);
}

static status sharded_teardown(trial *self) {
    const sharded *state = self->state;
    rank_status *ranks = state->local->statuses;
    /* If only this process has left the case, the others would wait for it forever. */
    if (!state->ranks_agree && rank_status_review(ranks) == STATUS_OK)
        rank_status_raise(ranks, job_rank(), "%s: %s", rank_status_name(ranks, job_rank()).text,
                          self->result->reason);
    return job_agree(local_shards_close(state->local, self));
}

const benchmark sharded_benchmark = {
    .name = BENCHMARK_SHARD,
    .unit = UNIT_GFLOPS,
    .work_counts = "2*M*N*K",
    .has_regime = true,
    .sampling = {.warmup = 1, .warmup_seconds = 0.1, .min_iters = 5, .min_seconds = 1},
    .state_bytes = sizeof(sharded),
    .setup = sharded_setup,
    .reset = sharded_reset,
    .before_sample = sharded_before_sample,
    .run = sharded_run,
    .after_sample = sharded_after_sample,
    .agree = sharded_agree,
    .verify = sharded_verify,
    .teardown = sharded_teardown,
};

bench_case *sharded_plan_placed(plan *cases, const placement *placed, const json_t *params,
                                json_t *settings, int panels) {
    placement kept = placement_keep(cases, placed);
    bench_case *added =
        plan_add(cases, &sharded_benchmark, placed->devices.items[0], params, settings);
    added->context = plan_keep(cases, &kept, sizeof kept);
    props_set_int(added->params, KEY_SHARDS, placed->shards);
    props_set_int(added->params, KEY_HOSTS, placed->hosts);
    props_set_text(added->params, "variant", panels > 1 ? "pipelined" : "sequential");
    props_set_int(added->params, KEY_PANELS, panels);
    return added;
}

bench_case *sharded_plan_add(plan *cases, const device_list *gpus, const json_t *params,
                             json_t *settings, int panels) {
    placement placed = placement_alone(gpus, (int)gpus->count);
    return sharded_plan_placed(cases, &placed, params, settings, panels);
}

void sharded_add_findings(run *record) {
    for (size_t i = 0; i < record->result_count; i++)
        blame_add_findings(record, record->results[i]);
}
