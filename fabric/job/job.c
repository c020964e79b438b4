#include "fabric/job/job.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "record/keys.h"
#include "thread/backoff.h"
#include "thread/watchdog.h"

#include <stdlib.h>
#include <string.h>

/* Start-up takes longer the more ranks must find one another. */
#define START_SECONDS_PER_RANK 0.1

static mpi_facts facts = {.size = 1};
static rank_status *ranks;

typedef struct joining {
    launcher launched;
    mpi_facts facts;
    rank_status *ranks;
} joining;

static status join(void *argument) {
    joining *self = argument;
    watchdog_allow(START_SECONDS_PER_RANK * self->launched.size);
    return heartbeat_start(&self->launched, &self->facts, &self->ranks);
}

status job_join(const launcher *launched) {
    static joining attempt; /* a worker that hangs may still use it */
    attempt.launched = *launched;
    status outcome = watchdog_call("MPI", "waiting for every rank to start", join, &attempt);
    if (outcome != STATUS_OK)
        return outcome;
    if (attempt.facts.size == 1)
        return heartbeat_finish(0).clean ? STATUS_OK
                                         : fail(STATUS_FAILED, "MPI_Finalize failed or hung");
    facts = attempt.facts;
    ranks = attempt.ranks;
    return STATUS_OK;
}

rank_status *job_rank_status(void) {
    return ranks;
}

int job_rank(void) {
    return facts.rank;
}

int job_size(void) {
    return facts.size;
}

const char *job_library(void) {
    return ranks ? facts.library : NULL;
}

status job_await(mpi_channel channel, const char *call) {
    double since = clock_now();
    for (bool done = false;; backoff_pause(BACKOFF_USUAL, since)) {
        status outcome = mpi_check(mpi_calls()->test(channel, &done), call);
        if (outcome == STATUS_OK && !done)
            outcome = rank_status_check(ranks);
        if (outcome != STATUS_OK || done)
            return outcome;
        watchdog_beat(); /* the status table limits this wait, in place of the watchdog */
    }
}

/* Waits for an exchange to end. `code` is what the MPI call that began it returned. */
static status exchange_finish(int code, const char *call) {
    rank_status_report(ranks, facts.rank, true, "waiting for the other ranks");
    status outcome = mpi_check(code, call);
    if (outcome == STATUS_OK)
        outcome = job_await(CHANNEL_CONTROL, call);
    if (outcome != STATUS_OK)
        rank_status_raise(ranks, facts.rank, "%s: %s", rank_status_name(ranks, facts.rank).text,
                          error_text());
    rank_status_report(ranks, facts.rank, false, "between steps");
    return outcome;
}

/* MPI cannot cancel a collective, so the buffer of one that was cut short is never freed. */
// NOLINTBEGIN(clang-analyzer-unix.Malloc)
status job_max(double *values, int count) {
    status outcome = ranks ? rank_status_check(ranks) : STATUS_OK;
    if (!ranks || outcome != STATUS_OK)
        return outcome;
    size_t bytes = (size_t)count * sizeof *values;
    double *buffer = memcpy(xmalloc(bytes), values, bytes);
    outcome = exchange_finish(mpi_calls()->begin_max(buffer, count), "MPI_Iallreduce");
    if (outcome != STATUS_OK)
        return outcome;
    memcpy(values, buffer, bytes);
    free(buffer);
    return STATUS_OK;
}

static status texts_parse(const char *texts, size_t each, json_t **all) {
    json_t *values = json_array();
    for (int rank = 0; rank < facts.size; rank++) {
        const char *text = texts + (size_t)rank * each;
        json_t *value = json_loadb(text, strnlen(text, each), JSON_DECODE_ANY, NULL);
        if (!value) {
            json_decref(values);
            rank_status_raise(ranks, NOBODY, "a message from rank %d arrived garbled", rank);
            return fail(STATUS_FAILED, "%s", rank_status_raised(ranks)->reason);
        }
        list_add(values, value);
    }
    *all = values;
    return STATUS_OK;
}

static status text_gather(const char *text, json_t **all) {
    size_t length = strlen(text) + 1;
    double longest = (double)length;
    status outcome = job_max(&longest, 1);
    if (outcome != STATUS_OK)
        return outcome;
    size_t each = (size_t)longest;
    char *buffer = memcpy(xcalloc((size_t)facts.size + 1, each), text, length);
    outcome = exchange_finish(mpi_calls()->begin_gather(buffer, (int)each, buffer + each),
                              "MPI_Iallgather");
    if (outcome != STATUS_OK)
        return outcome;
    outcome = texts_parse(buffer + each, each, all);
    free(buffer);
    return outcome;
}
// NOLINTEND(clang-analyzer-unix.Malloc)

status job_gather(json_t *own, json_t **all) {
    if (!ranks) {
        *all = json_array();
        list_add(*all, own);
        return STATUS_OK;
    }
    char *text = json_dumps(own, JSON_COMPACT | JSON_ENCODE_ANY);
    require_zero(!text, "json_dumps");
    json_decref(own);
    status outcome = text_gather(text, all);
    free(text);
    return outcome;
}

status job_concatenate(json_t *own, json_t **all) {
    json_t *lists = NULL;
    status outcome = job_gather(own, &lists);
    if (outcome != STATUS_OK)
        return outcome;
    *all = json_array();
    for (size_t rank = 0; rank < json_array_size(lists); rank++)
        require_zero(json_array_extend(*all, json_array_get(lists, rank)), "json_array_extend");
    json_decref(lists);
    return STATUS_OK;
}

static status first_error(const json_t *outcomes) {
    const json_t *first = NULL;
    int alike = 0;
    for (size_t rank = 0; rank < json_array_size(outcomes); rank++) {
        const json_t *each = json_array_get(outcomes, rank);
        if (!first && props_text(each, KEY_ERROR))
            first = each;
        alike += first && props_is(each, KEY_ERROR, props_text(first, KEY_ERROR));
    }
    if (!first)
        return STATUS_OK;
    status kind = (status)props_int(first, KEY_STATUS, STATUS_FAILED);
    if (alike == facts.size)
        return fail(kind, "%s", props_text(first, KEY_ERROR));
    return fail(kind, "%s: %s", props_text(first, KEY_NAME), props_text(first, KEY_ERROR));
}

status job_agree(status own) {
    if (!ranks)
        return own;
    json_t *own_outcome = json_object(), *outcomes = NULL;
    if (own != STATUS_OK) {
        props_set_int(own_outcome, KEY_STATUS, own);
        props_set_text(own_outcome, KEY_ERROR, error_text());
        props_set_text(own_outcome, KEY_NAME, rank_status_name(ranks, facts.rank).text);
    }
    status outcome = job_gather(own_outcome, &outcomes);
    if (outcome == STATUS_OK)
        outcome = first_error(outcomes);
    json_decref(outcomes);
    return outcome;
}
