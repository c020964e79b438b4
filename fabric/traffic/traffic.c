#include "fabric/traffic/traffic.h"

#include "base/alloc.h"
#include "device/host/network_use.h"
#include "fabric/job/faults.h"
#include "fabric/job/job.h"
#include "fabric/traffic/participant.h"
#include "fabric/traffic/transport.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct traffic {
    traffic_config config;
    rank_status *statuses; /* the job's table, or one of its own if there is no job */
    int count;
    participant *ranks;
    rank_slot **slots; /* of the ranks */
    rank_threads *threads;
    int *members;
    result *described; /* holds the library's details */
    uint64_t seed, rounds;
    uint64_t first_round; /* of the present operation */
    /* These leave out that round once there is another, since it includes MPI's handshakes. */
    double tcp_bytes_before, operations;
};

/* Runs a task that involves no other rank. No process returns before all have finished it. */
static status each_does(traffic *self, rank_task *task, result *notes) {
    json_t *faults = NULL;
    status outcome = faults_of_task(self->threads, self->slots, self->count, task, &faults);
    if (outcome == STATUS_OK)
        outcome = faults_conclude(faults, self->config.placed->shards, notes);
    json_decref(faults);
    return outcome;
}

static status ranks_start(traffic *self) {
    const placement *placed = self->config.placed;
    self->ranks = xcalloc((size_t)self->count, sizeof *self->ranks);
    self->slots = xcalloc((size_t)self->count, sizeof *self->slots);
    for (int i = 0; i < self->count; i++) {
        participant *each = &self->ranks[i];
        each->slot = (rank_slot){.statuses = self->statuses, .rank = job_rank() + i};
        each->config = &self->config;
        each->device = placed->devices.items[(size_t)i % placed->devices.count];
        each->core_slot = placed->core_slot + i;
        self->slots[i] = &each->slot;
        rank_status_register(self->statuses, each->slot.rank, each->device->id);
    }
    return rank_threads_create(self->slots, self->count, collective_pass_on_logs, &self->threads);
}

status traffic_open(const placement *placed, traffic_group group, uint64_t seed, result *notes,
                    traffic **opened) {
    traffic *self = *opened = xcalloc(1, sizeof *self);
    self->config.placed = placed;
    self->statuses =
        job_rank_status() ? job_rank_status() : rank_status_create(placed->shards, true);
    self->count = job_rank_status() ? 1 : placed->shards;
    self->described = result_create(notes->benchmark, notes->device, NULL);
    self->seed = seed;
    if (group.members) {
        size_t bytes = (size_t)group.size * sizeof *group.members;
        self->members = memcpy(xmalloc(bytes), group.members, bytes);
    }
    communicator form = {.ops = collective_for(placed->devices.items[0]),
                         .statuses = self->statuses,
                         .size = group.members ? group.size : placed->shards,
                         .members = self->members};
    status outcome = job_agree(ranks_start(self));
    if (outcome == STATUS_OK)
        outcome = form.ops->create(&form, self->described, &self->config.communicator);
    if (outcome == STATUS_OK)
        outcome = each_does(self, participant_open, notes);
    if (outcome != STATUS_OK)
        return outcome;
    rank_status_allow(self->statuses, CONNECT_SECONDS_PER_RANK * placed->shards);
    return rank_threads_run_together(self->threads, participant_connect);
}

static void reports_clear(traffic *self) {
    for (participant *each = self->ranks; each < self->ranks + self->count; each++)
        each->report =
            (traffic_report){.rank = each->slot.rank, .seconds = NAN, .sender = SENDER_UNKNOWN};
}

static status agree_on_repeats(traffic *self) {
    double negated = -INFINITY;
    for (int i = 0; i < self->count; i++)
        negated = fmax(negated, -(double)participant_most_repeats(&self->ranks[i]));
    status outcome = job_max(&negated, 1);
    self->config.most_repeats = (size_t)-negated;
    return outcome;
}

status traffic_prepare(traffic *self, collective_op op, size_t bytes, result *notes,
                       size_t *most_repeats) {
    traffic_config *config = &self->config;
    status outcome = each_does(self, participant_make_room, notes);
    if (outcome != STATUS_OK)
        return outcome;
    reports_clear(self);
    config->op = op;
    config->count = operation_block_count(op, bytes, config->communicator->size);
    self->first_round = self->rounds;
    outcome = agree_on_repeats(self);
    if (outcome == STATUS_OK)
        outcome = each_does(self, participant_check_room, notes);
    if (outcome == STATUS_OK)
        outcome = each_does(self, participant_allocate, notes);
    *most_repeats = config->most_repeats;
    return outcome;
}

static void choose_peers(const communicator *shared, const int *partners, participant *each) {
    int own = communicator_rank(shared, each->slot.rank);
    each->send_to = (own + 1) % shared->size;
    each->receive_from = (own + shared->size - 1) % shared->size;
    if (partners)
        each->send_to = each->receive_from = communicator_rank(shared, partners[each->slot.rank]);
}

status traffic_run(traffic *self, size_t repeats, const int *partners, result *notes) {
    traffic_config *config = &self->config;
    /* After an alarm, a thread that was left behind may still be reading the config. */
    status outcome = rank_status_check(self->statuses);
    if (outcome != STATUS_OK)
        return outcome;
    if (repeats == 0 || repeats > config->most_repeats)
        return fail(STATUS_FAILED, "a round of %zu operations was asked for, and %zu have buffers",
                    repeats, config->most_repeats);
    reports_clear(self);
    config->repeats = repeats;
    if (self->rounds <= self->first_round + 1) {
        self->tcp_bytes_before = host_tcp_bytes_received();
        self->operations = 0;
    }
    self->operations += (double)repeats;
    config->key = random_draw(self->seed, self->rounds++);
    for (int i = 0; i < self->count; i++)
        choose_peers(config->communicator, partners, &self->ranks[i]);
    double blocks = (double)operation_blocks(config->op, config->communicator->size);
    double bytes = (double)repeats * blocks * (double)config->count * sizeof(float);
    rank_status_allow(self->statuses, bytes / SLOWEST_BYTES_PER_SECOND +
                                          CONNECT_SECONDS_PER_RANK * config->placed->shards);
    outcome = each_does(self, participant_write, notes);
    return outcome == STATUS_OK ? rank_threads_run_together(self->threads, participant_run)
                                : outcome;
}

status traffic_note_transport(const traffic *self, result *into) {
    const traffic_config *config = &self->config;
    transport_evidence seen = {
        .hosts = config->placed->hosts,
        .least_bytes =
            self->operations *
            fmax(sizeof(float), (double)config->count * sizeof(float) / config->communicator->size),
        .tcp_bytes = host_tcp_bytes_received() - self->tcp_bytes_before,
    };
    return transport_note(config->communicator, &seen, into);
}

int traffic_own_ranks(const traffic *self) {
    return self->count;
}

const traffic_report *traffic_report_of(const traffic *self, int index) {
    return &self->ranks[index].report;
}

rank_status *traffic_statuses(const traffic *self) {
    return self->statuses;
}

void traffic_describe(const traffic *self, result *into) {
    const communicator *shared = self->config.communicator;
    if (!shared)
        return;
    xreplace(&into->engine, shared->ops->name);
    if (strcmp(shared->library, shared->ops->name) != 0)
        xreplace(&into->library, shared->library);
    props_set_text(into->details, KEY_MPI_VERSION, job_library());
    json_t *details = json_deep_copy(self->described->details);
    require_zero(json_object_update(into->details, details), "json_object_update");
    json_decref(details);
}

status traffic_close(traffic *self) {
    if (!self)
        return STATUS_OK;
    status_keeper first = {0};
    status_keep(&first, rank_threads_clean_up(self->threads, participant_disconnect));
    if (rank_threads_are_intact(self->threads))
        status_keep(&first, rank_threads_clean_up(self->threads, participant_close));
    collective_pass_on_logs();
    for (int i = 0; i < self->count; i++)
        rank_threads_mark_if_hung(self->threads, i, self->ranks[i].device);
    if (!rank_threads_destroy(self->threads))
        return status_kept(&first); // NOLINT(clang-analyzer-unix.Malloc): see the header
    result_destroy(self->described);
    free(self->config.communicator);
    free(self->members);
    free(self->slots);
    free(self->ranks);
    if (self->statuses != job_rank_status())
        rank_status_destroy(self->statuses);
    free(self);
    return status_kept(&first);
}
