#include "sharding/local_shards.h"

#include "base/alloc.h"
#include "device/cpu/cpu.h"
#include "device/host/topology.h"
#include "fabric/job/job.h"
#include "sharding/faults.h"

#include <stdlib.h>

/* Below these, an all-reduce counts as hung. */
#define SLOWEST_BYTES_A_SECOND 5e6
#define SLOWEST_LATENCY_SECONDS 0.01
/* For NCCL to start, and to connect on first use. */
#define CONNECT_SECONDS_A_RANK 0.1

static const collective_ops *collective_for(const device *target) {
#ifdef HAVE_CUDA
    if (target->kind == DEVICE_CUDA)
        return &nccl_collective;
#endif
    (void)target;
    return job_roll() ? &mpi_collective : &threads_collective;
}

static void shard_place(company *self, int index, trial *measured) {
    const placement *placed = &self->placed;
    shard *each = &self->shards[index];
    each->seat = (seat){.roll = self->roll, .rank = job_rank() + index};
    each->orders = &self->orders;
    each->device = placed->devices.items[(size_t)index % placed->devices.count];
    each->lent_stream = index == 0 ? measured->stream : NULL;
    each->notes = result_create("shard", each->device->id, NULL);
    if (each->device->kind == DEVICE_CPU) {
        int share = topology_cores() / placed->core_sharers;
        each->crowded = self->orders.threads > share ||
                        self->orders.threads * placed->core_sharers > each->device->units;
        each->cores = each->crowded || placed->core_sharers == 1 ? 0 : share;
        each->first_core = (placed->core_slot + index) * share;
    }
    self->seats[index] = &each->seat;
    roll_enter(self->roll, each->seat.rank, each->device->id);
}

static status company_gather(company *self, trial *measured) {
    const bench_case *spec = measured->spec;
    const placement *placed = &self->placed;
    int count = job_roll() ? 1 : placed->shards;
    self->orders = (shard_orders){
        .spec = spec,
        .whole = gemm_problem_of(spec),
        .shards = placed->shards,
        .own_shards = count,
        .host_shards = placed->host_shards,
        .threads = (int)props_int(spec->params, "threads", placed->threads),
        .panels = (int)props_int(spec->params, "panels", 1),
    };
    self->orders.init = self->orders.whole.init;
    if (self->orders.whole.k < (size_t)placed->shards)
        return fail(STATUS_UNSUPPORTED, "K = %zu cannot be cut into %d shards",
                    self->orders.whole.k, placed->shards);
    self->shards = xcalloc((size_t)count, sizeof *self->shards);
    self->seats = xcalloc((size_t)count, sizeof *self->seats);
    for (int i = 0; i < count; i++)
        shard_place(self, i, measured);
    return crew_create(self->seats, count, &self->crew);
}

static void notes_adopt(const result *notes, result *into) {
    xreplace(&into->engine, notes->engine);
    xreplace(&into->library, notes->library);
    require_zero(json_array_extend(into->labels, notes->labels) ||
                     json_array_extend(into->warnings, notes->warnings) ||
                     json_object_update(into->details, notes->details),
                 "copying the engine's notes");
}

static double slowest_sum_seconds(const company *self) {
    return shard_message_bytes(&self->orders) / SLOWEST_BYTES_A_SECOND +
           SLOWEST_LATENCY_SECONDS * self->orders.panels;
}

double company_slowest_seconds(const company *self) {
    return self->shards[0].seat.allowance + slowest_sum_seconds(self);
}

static status company_connect(company *self, result *into) {
    shard_orders *orders = &self->orders;
    collective form = {
        .ops = collective_for(self->shards[0].device),
        .roll = self->roll,
        .size = orders->shards,
        .type = orders->whole.out_type,
        .overlapped = orders->panels > 1,
    };
    props_set_text(into->details, "collective", form.ops->name);
    props_set_text(into->details, "reduction_type", dtype_name(form.type));
    props_set_text(into->details, "mpi_version", job_library());
    status outcome = form.ops->create(&form, into, &orders->collective);
    if (outcome == STATUS_OK)
        outcome = company_do(self, shard_open, into);
    if (outcome != STATUS_OK)
        return outcome;
    notes_adopt(self->shards[0].notes, into);
    props_set_int(into->details, "panels", (int64_t)self->shards[0].panels.count);
    roll_allow(self->roll, slowest_sum_seconds(self) + CONNECT_SECONDS_A_RANK * orders->shards);
    return crew_run_together(self->crew, shard_connect);
}

status company_open(trial *measured, company **opened) {
    company *self = *opened = xcalloc(1, sizeof *self);
    status outcome = placement_load(measured->spec->settings, &self->placed);
    self->roll = job_roll() ? job_roll() : roll_create(self->placed.shards, true);
    if (outcome == STATUS_OK)
        outcome = company_gather(self, measured);
    outcome = job_agree(outcome);
    if (outcome == STATUS_OK)
        outcome = company_do(self, shard_check, measured->result);
    if (outcome == STATUS_OK)
        outcome = company_connect(self, measured->result);
    /* NCCL opens its connections on first use. */
    if (outcome == STATUS_OK && measured->device->kind != DEVICE_CPU)
        outcome = company_iterate(self, 1);
    return outcome;
}

static status faults_of(company *self, crew_task *task, json_t **faults) {
    return faults_of_task(self->crew, self->seats, self->orders.own_shards, task, faults);
}

status company_do(company *self, crew_task *task, result *into) {
    json_t *faults = NULL;
    status outcome = faults_of(self, task, &faults);
    if (outcome == STATUS_OK)
        outcome = faults_conclude(faults, self->orders.shards, into);
    json_decref(faults);
    return outcome;
}

status company_iterate(company *self, int64_t iterations) {
    status outcome = roll_check(self->roll); /* a thread left behind may be reading the orders */
    if (outcome != STATUS_OK)
        return outcome;
    self->orders.iterations = iterations;
    return crew_run_together(self->crew, shard_iterate);
}

/* The roundings of a sum can hide a small error in one of its terms, so the partial products are
 * checked even when the sums pass. */
static status verify_outputs(company *self, result *into) {
    json_t *of_sums = NULL, *of_partials = NULL;
    status outcome = faults_of(self, shard_verify_sum, &of_sums);
    if (outcome == STATUS_OK)
        outcome = faults_of(self, shard_verify_partial, &of_partials);
    /* A wrong sum stands, even if the search for its cause is cut short. */
    if (outcome != STATUS_OK && json_array_size(of_sums))
        outcome = faults_conclude_unexplained(of_sums, into);
    else if (outcome == STATUS_OK)
        outcome = faults_conclude_checks(of_sums, of_partials, self->orders.shards, into);
    json_decref(of_partials);
    json_decref(of_sums);
    return outcome;
}

status company_verify(company *self, result *into) {
    status outcome = verify_outputs(self, into);
    if (outcome != STATUS_OK)
        return outcome;
    self->orders.init = INIT_EXACT;
    outcome = company_do(self, shard_refill, into);
    if (outcome == STATUS_OK)
        outcome = company_iterate(self, 1);
    return outcome == STATUS_OK ? verify_outputs(self, into) : outcome;
}

/* A new list of the algorithms that the job's ranks have just dropped. */
static status gather_dropped(const company *self, json_t **dropped) {
    json_t *own = json_array();
    for (int i = 0; i < self->orders.own_shards; i++) {
        json_t *wrong = json_object_get(self->shards[i].notes->details, "wrong_algorithm");
        if (wrong)
            list_add(own, json_incref(wrong));
    }
    return job_concatenate(own, dropped);
}

bool company_drops_algorithm(company *self, result *into) {
    json_t *faults = NULL, *dropped = NULL;
    bool is_librarys_fault = faults_of(self, shard_drop_algorithm, &faults) == STATUS_OK &&
                             json_array_size(faults) == 0 &&
                             gather_dropped(self, &dropped) == STATUS_OK &&
                             json_array_size(dropped) > 0;
    if (is_librarys_fault) {
        (void)json_object_del(into->details, "blamed");
        (void)json_object_del(into->details, "culprit");
        props_set(into->details, "wrong_algorithm", json_incref(json_array_get(dropped, 0)));
    }
    json_decref(dropped);
    json_decref(faults);
    return is_librarys_fault;
}

/* Later cases are not to wait for it again. */
static void mark_hung_devices(const company *self) {
    const roll_alarm *alarm = roll_raised(self->roll);
    for (int i = 0; alarm && i < self->orders.own_shards; i++) {
        const shard *each = &self->shards[i];
        bool is_mute =
            alarm->culprit == each->seat.rank && roll_read(self->roll, alarm->culprit).mute;
        if ((crew_member_hung(self->crew, i) || is_mute) && !each->device->fault)
            each->device->fault = xstrdup(alarm->reason);
    }
}

static void company_free(company *self) {
    for (int i = 0; self->shards && i < self->orders.own_shards; i++) {
        samples_clear(&self->shards[i].communication);
        samples_clear(&self->shards[i].wait);
        samples_clear(&self->shards[i].compute);
        result_destroy(self->shards[i].notes);
    }
    free(self->orders.collective);
    free(self->seats);
    free(self->shards);
    if (self->roll != job_roll())
        roll_destroy(self->roll);
    free(self->placed.devices.items);
    free(self);
}

status company_close(company *self, trial *measured) {
    status_keeper first = {0};
    if (self->crew) {
        status_keep(&first, crew_clean_up(self->crew, shard_disconnect));
        if (crew_is_whole(self->crew))
            status_keep(&first, crew_clean_up(self->crew, shard_close));
        mark_hung_devices(self);
    }
    if (crew_dismiss(self->crew))
        company_free(self);
    else
        measured->stream = NULL;
    return status_kept(&first); // NOLINT(clang-analyzer-unix.Malloc): see the header
}
