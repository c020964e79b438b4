#include "fabric/scan/rounds.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "base/stats.h"
#include "fabric/job/agreement.h"
#include "fabric/job/job.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A round ends after FEWEST_SAMPLES if they took SLOW_ROUND_SECONDS together. */
enum { USUAL_SAMPLES = 5, FEWEST_SAMPLES = 3 };
#define SLOW_ROUND_SECONDS 1.5
/* A sample repeats a short operation, but no more often than this. */
enum { MOST_REPEATS = 8 };

struct rounds {
    rounds_request asked;
    result *notes, *transport;
    size_t ranks;
    traffic *traffic;
    collective_op op;
    traffic_group group;
    bool changes_group;
    size_t bytes, repeats;

    bool is_wanted;
    int *partners;
    double *shared;  /* two values for each rank, for job_max */
    double *seconds; /* by sample, and then by rank */
    size_t sample_count;
    atomic_bool *was_wrong; /* a worker that is left behind may still set one */
};

rounds *rounds_create(rounds_request asked, result *notes) {
    rounds *self = xmalloc(sizeof *self);
    size_t ranks = (size_t)job_size();
    *self = (rounds){
        .asked = asked,
        .notes = notes,
        .ranks = ranks,
        .partners = xcalloc(ranks, sizeof *self->partners),
        .shared = xcalloc(2 * ranks, sizeof *self->shared),
        .seconds = xcalloc(ranks * size_max((size_t)asked.samples, USUAL_SAMPLES), sizeof(double)),
        .was_wrong = xcalloc(ranks, sizeof *self->was_wrong),
    };
    return self;
}

static status disconnect(void *argument) {
    rounds *self = argument;
    traffic *open = self->traffic;
    self->traffic = NULL;
    return job_agree(traffic_close(open));
}

static status connect_and_prepare(void *argument) {
    rounds *self = argument;
    bool stays_connected = self->traffic && !self->changes_group;
    status outcome = self->traffic && !stays_connected ? disconnect(self) : STATUS_OK;
    if (outcome == STATUS_OK && !stays_connected)
        outcome = traffic_open(self->asked.placed, self->group, self->asked.seed++, self->notes,
                               &self->traffic);
    if (outcome != STATUS_OK)
        return outcome;
    traffic_describe(self->traffic, self->notes);
    outcome = traffic_prepare(self->traffic, self->op, self->bytes, self->notes, &self->repeats);
    self->repeats = size_min(self->repeats, MOST_REPEATS);
    return outcome;
}

status rounds_begin(rounds *self, collective_op op, size_t bytes, traffic_group group) {
    self->bytes = bytes;
    self->op = op;
    self->changes_group = group.members != self->group.members;
    self->group = group;
    return agreement_exchange(connect_and_prepare, self);
}

int *rounds_partners(rounds *self) {
    return self->partners;
}

/* The other ranks offer the least value, so each maximum is rank 0's. */
static status share_plan(rounds *self) {
    bool is_planner = job_rank() == 0;
    for (size_t rank = 0; rank < self->ranks; rank++)
        self->shared[rank] = is_planner ? self->partners[rank] : NOBODY;
    self->shared[self->ranks] = is_planner && self->is_wanted;
    status outcome = job_max(self->shared, job_size() + 1);
    if (outcome != STATUS_OK)
        return outcome;
    for (size_t rank = 0; !is_planner && rank < self->ranks; rank++)
        self->partners[rank] = (int)self->shared[rank];
    self->is_wanted = self->shared[self->ranks] > 0;
    return STATUS_OK;
}

/* Leaves each rank's time at the start of `shared`. */
static status take_sample(rounds *self) {
    double *seconds = self->shared, *wrong = self->shared + self->ranks;
    status outcome = traffic_run(self->traffic, self->repeats,
                                 self->op == OP_SEND_RECEIVE ? self->partners : NULL, self->notes);
    if (outcome != STATUS_OK)
        return outcome;
    for (size_t rank = 0; rank < self->ranks; rank++)
        seconds[rank] = wrong[rank] = 0;
    const traffic_report *own = traffic_report_of(self->traffic, 0);
    seconds[own->rank] = fmax(own->seconds, 0);
    wrong[own->rank] = own->is_wrong;
    outcome = job_max(self->shared, 2 * job_size());
    for (size_t rank = 0; outcome == STATUS_OK && rank < self->ranks; rank++)
        if (wrong[rank] > 0)
            self->was_wrong[rank] = true;
    return outcome;
}

static bool needs_sample(const rounds *self, double spent) {
    if (self->asked.samples)
        return self->sample_count < (size_t)self->asked.samples;
    return self->sample_count < (spent < SLOW_ROUND_SECONDS ? USUAL_SAMPLES : FEWEST_SAMPLES);
}

static status run_round(void *argument) {
    rounds *self = argument;
    status outcome = share_plan(self);
    if (outcome != STATUS_OK || !self->is_wanted)
        return outcome;
    for (int i = 0; outcome == STATUS_OK && i < self->asked.warmup; i++)
        outcome = take_sample(self);
    for (double spent = 0; outcome == STATUS_OK && needs_sample(self, spent);) {
        outcome = take_sample(self);
        double *kept = self->seconds + self->sample_count++ * self->ranks, longest = 0;
        for (size_t rank = 0; rank < self->ranks; rank++)
            longest = fmax(longest, kept[rank] = self->shared[rank]);
        spent += longest;
    }
    return outcome;
}

status rounds_run(rounds *self, bool *is_wanted) {
    self->is_wanted = *is_wanted;
    self->sample_count = 0;
    for (size_t rank = 0; rank < self->ranks; rank++)
        self->was_wrong[rank] = false;
    status outcome = agreement_exchange(run_round, self);
    if (outcome == STATUS_OK)
        *is_wanted = self->is_wanted;
    return outcome;
}

int64_t rounds_operations(const rounds *self) {
    return (int64_t)(self->sample_count * self->repeats);
}

static status note_transport(void *argument) {
    const rounds *self = argument;
    return traffic_note_transport(self->traffic, self->transport);
}

status rounds_note_transport(rounds *self, result *into) {
    self->transport = into;
    return agreement_exchange(note_transport, self);
}

double rounds_seconds(const rounds *self, const int *ranks, int count) {
    double *longest = xcalloc(self->sample_count + 1, sizeof *longest);
    for (size_t sample = 0; sample < self->sample_count; sample++)
        for (int i = 0; i < count; i++)
            longest[sample] = fmax(longest[sample], self->seconds[sample * self->ranks + ranks[i]]);
    stats_sort(longest, self->sample_count);
    double seconds = stats_quantile(longest, self->sample_count, 0.25) / (double)self->repeats;
    free(longest);
    return seconds;
}

bool rounds_were_wrong(const rounds *self, const int *ranks, int count) {
    for (int i = 0; i < count; i++)
        if (self->was_wrong[ranks[i]])
            return true;
    return false;
}

status rounds_end(rounds *self) {
    return self && self->traffic ? agreement_exchange(disconnect, self) : STATUS_OK;
}

void rounds_destroy(rounds *self) {
    if (!self)
        return;
    free(self->was_wrong);
    free(self->seconds);
    free(self->shared);
    free(self->partners);
    free(self);
}
