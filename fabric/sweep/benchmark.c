#include "fabric/sweep/benchmark.h"

#include "base/alloc.h"
#include "base/text.h"
#include "fabric/job/blame.h"
#include "fabric/job/job.h"
#include "fabric/sweep/corruption.h"
#include "thread/topology.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>

/* A board's all-reduce is smaller than the models' figures ask for only if it would take more than
 * this part of a GPU's memory. */
enum { BOARD_MEMORY_PARTS = 24 };

static sweep_ranks *ranks_of(const trial *self) {
    return self->spec->context;
}

static collective_op op_of(const trial *self) {
    return (collective_op)text_find(COLLECTIVE_OP_NAMES, props_text(self->spec->params, KEY_OP));
}

/* Every step returns through this function, so that a failed result names the rank at fault. */
static status record_alarm(trial *self, status outcome) {
    const traffic *flow = ranks_of(self)->flow;
    if (outcome != STATUS_OK && flow)
        blame_list_alarm(traffic_statuses(flow), self->result);
    return outcome;
}

/* Gives the time of this process's slowest rank. The sampler takes the maximum among the processes.
 * Wrong data stands even if the round was then cut short. */
static status collective_time(trial *self, int64_t iterations, double *seconds) {
    traffic *flow = ranks_of(self)->flow;
    status outcome = traffic_run(flow, (size_t)iterations, NULL, self->result);
    /* A thread that was left behind may still write its report. */
    double is_wrong = !watchdog_abandoned() && corruption_is_seen(flow);
    if (outcome == STATUS_OK)
        outcome = job_max(&is_wrong, 1);
    if (is_wrong != 0)
        outcome = corruption_conclude(flow, op_of(self), (size_t)iterations, self->result);
    *seconds = 0;
    for (int i = 0; outcome == STATUS_OK && i < traffic_own_ranks(flow); i++)
        *seconds = fmax(*seconds, traffic_report_of(flow, i)->seconds);
    return record_alarm(self, outcome);
}

static void describe_case(trial *self) {
    const placement *placed = &ranks_of(self)->placed;
    result *into = self->result;
    into->work = props_real(into->params, KEY_SIZE_BYTES) *
                 operation_bus_factor(op_of(self), placed->shards);
    if (self->device->kind != DEVICE_CPU && placed->shards > 1)
        xreplace(&into->device, "gpu");
    if (self->device->kind == DEVICE_CPU && placed->core_sharers > topology_cores())
        result_label(into, "more ranks than cores");
    if (placed->shards > 1)
        return;
    xreplace(&into->unit, NULL);
    xreplace(&into->work_counts, NULL);
    result_warn(into, "a single rank sends nothing over any link, so there is no bus bandwidth; "
                      "use more GPUs, or start more ranks with mpirun or srun");
}

static status ranks_connect(trial *self) {
    sweep_ranks *ranks = ranks_of(self);
    if (ranks->broken.first != STATUS_OK)
        return fail(STATUS_FAILED, "not started: %s", ranks->broken.text);
    if (ranks->flow)
        return STATUS_OK;
    uint64_t seed = (uint64_t)props_int(self->spec->settings, SETTING_SEED, 0);
    status outcome =
        traffic_open(&ranks->placed, (traffic_group){0}, seed, self->result, &ranks->flow);
    status_keep(&ranks->broken, outcome);
    return outcome;
}

/* The round here is never timed, because it connects the ranks and touches the buffers. */
static status collective_setup(trial *self) {
    size_t most_repeats = 0;
    double seconds;
    describe_case(self);
    self->host_clock = true; /* the host's pace shows in the times of small operations */
    status outcome = ranks_connect(self);
    if (outcome == STATUS_OK) {
        traffic_describe(ranks_of(self)->flow, self->result);
        outcome = traffic_prepare(ranks_of(self)->flow, op_of(self),
                                  (size_t)props_int(self->spec->params, KEY_SIZE_BYTES, 0),
                                  self->result, &most_repeats);
    }
    self->max_batch = (int64_t)most_repeats;
    return outcome == STATUS_OK ? collective_time(self, 1, &seconds) : record_alarm(self, outcome);
}

static status collective_agree(trial *self, double *values, int count) {
    return record_alarm(self, job_max(values, count));
}

/* Every output has been checked by now. */
static status collective_verify(trial *self) {
    result *into = self->result;
    /* The sensors are those of one device, so they must not be related to the rate of all. */
    if (ranks_of(self)->placed.shards > 1) {
        props_set(into->details, KEY_FIRST_RANK_SENSORS, into->sensors);
        into->sensors = json_object();
    }
    props_set_int(into->details, KEY_OUTPUTS_CHECKED, into->iterations);
    result_set_metric(into, KEY_ALGORITHM_BANDWIDTH,
                      result_rate(props_real(into->params, KEY_SIZE_BYTES), into->seconds.median),
                      UNIT_GBS);
    return record_alarm(self, traffic_note_transport(ranks_of(self)->flow, into));
}

static status ranks_disconnect(void *argument) {
    sweep_ranks *ranks = argument;
    traffic *flow = ranks->flow;
    ranks->flow = NULL;
    return job_agree(traffic_close(flow));
}

static status collective_teardown(trial *self) {
    sweep_ranks *ranks = ranks_of(self);
    if (!ranks->flow)
        return STATUS_OK;
    status_keep(&ranks->broken, rank_status_review(traffic_statuses(ranks->flow)));
    return ranks->stay_connected && ranks->broken.first == STATUS_OK ? STATUS_OK
                                                                     : ranks_disconnect(ranks);
}

status sweep_ranks_close(sweep_ranks *self) {
    if (watchdog_abandoned() || !self->flow)
        return STATUS_OK;
    return watchdog_call("the ranks", "disconnecting", ranks_disconnect, self);
}

const benchmark collective_benchmark = {
    .name = BENCHMARK_COLLECTIVE,
    .unit = UNIT_GBS,
    .work_counts = "bus bytes, as nccl-tests does",
    .sampling = {.warmup = 1, .warmup_seconds = 0.02, .min_iters = 5, .min_seconds = 0.2},
    .setup = collective_setup,
    .time = collective_time,
    .agree = collective_agree,
    .verify = collective_verify,
    .teardown = collective_teardown,
};

sweep_ranks *sweep_plan_ranks(plan *cases, const placement *placed) {
    sweep_ranks ranks = {.placed = placement_keep(cases, placed)};
    return plan_keep(cases, &ranks, sizeof ranks);
}

bench_case *sweep_plan_add(plan *cases, sweep_ranks *ranks, collective_op op, size_t bytes,
                           json_t *settings) {
    const placement *placed = &ranks->placed;
    bench_case *added =
        plan_add(cases, &collective_benchmark, placed->devices.items[0], NULL, settings);
    char *name = text_entry(COLLECTIVE_OP_NAMES, (int)op);
    added->context = ranks;
    props_set_text(added->params, KEY_OP, name);
    props_set_int(added->params, KEY_SIZE_BYTES,
                  (int64_t)operation_size(op, bytes, placed->shards));
    props_set_int(added->params, KEY_RANKS, placed->shards);
    props_set_int(added->params, KEY_HOSTS, placed->hosts);
    free(name);
    return added;
}

void sweep_plan_board(plan *cases, const device_list *gpus, json_t *settings) {
    if (gpus->count < 2)
        return;
    size_t bytes = MODEL_ALL_REDUCE_BYTES;
    for (size_t i = 0; i < gpus->count; i++)
        while (gpus->items[i]->memory_bytes > 0 &&
               bytes > gpus->items[i]->memory_bytes / BOARD_MEMORY_PARTS)
            bytes /= 2;
    placement placed = placement_alone(gpus, (int)gpus->count);
    sweep_plan_add(cases, sweep_plan_ranks(cases, &placed), OP_ALL_REDUCE, bytes, settings);
}
