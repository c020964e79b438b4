#include "fabric/job/heartbeat.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "thread/backoff.h"
#include "thread/stop.h"
#include "thread/thread.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define TICK_SECONDS 0.02
#define BEAT_SECONDS 0.1
/* After an alarm: for rank 0's last notes to leave; for its report; for its heartbeat. */
#define FAREWELL_SECONDS 0.3
#define REPORT_SECONDS 10.0
#define ABSENCE_SECONDS 1.5

typedef struct note {
    rank_status_entry entry;
    bool alarmed;
    rank_status_alarm alarm;
    bool last; /* its sender will send no more */
    int exit_code;
} note;

/* Rank 0 has every other rank for a partner, and they have it. */
typedef struct partner {
    bool told_last, heard_last;
} partner;

typedef enum phase { PHASE_STARTING, PHASE_BEATING, PHASE_PARTED, PHASE_ENDED } phase;

static struct {
    launcher told;
    pthread_t thread;
    _Atomic phase phase;
    status_keeper outcome; /* the thread's until the phase has moved on */
    mpi_facts facts;
    rank_status *ranks;
    int first_partner, end_partner;
    partner *partners;
    atomic_int exit_code; /* -1 until rank 0 has given it */
} beat = {.exit_code = -1};

static status mpi_start(void) {
    const mpi_facts *facts = &beat.facts;
    const launcher *told = &beat.told;
    status outcome = mpi_module_load();
    if (outcome == STATUS_OK)
        outcome = mpi_check(mpi_calls()->start(sizeof(note), &beat.facts), "MPI_Init_thread");
    if (outcome != STATUS_OK)
        return outcome;
    if ((told->size && told->size != facts->size) || told->rank != facts->rank) {
        char count[32] = "";
        if (told->size)
            snprintf(count, sizeof count, " of %d", told->size);
        return fail(STATUS_FAILED,
                    "the launcher started this process as rank %d%s (%s), but %s makes it rank %d "
                    "of %d: use that MPI's own mpirun, or srun --mpi=pmix",
                    told->rank, count, told->variable, facts->library, facts->rank, facts->size);
    }
    if (!facts->any_thread)
        return fail(STATUS_FAILED, "%s lacks MPI_THREAD_MULTIPLE, which heartbeats need",
                    facts->library);
    return STATUS_OK;
}

static void partners_create(void) {
    bool leads = beat.facts.rank == 0;
    beat.ranks = rank_status_create(beat.facts.size, leads);
    rank_status_enter(beat.ranks, beat.facts.rank, "");
    beat.first_partner = leads ? 1 : 0;
    beat.end_partner = leads ? beat.facts.size : 1;
    beat.partners = xcalloc((size_t)beat.end_partner, sizeof *beat.partners);
    for (int rank = beat.first_partner; rank < beat.end_partner; rank++)
        rank_status_hear(beat.ranks, rank, NULL);
}

static void note_take(const note *heard, int from) {
    rank_status_hear(beat.ranks, from, &heard->entry);
    if (heard->alarmed && heard->alarm.culprit != NOBODY)
        rank_status_raise(beat.ranks, heard->alarm.culprit, "%s", heard->alarm.reason);
    else if (heard->alarmed)
        stop_request(heard->alarm.reason); /* the review then looks for who is behind it */
    if (!heard->last)
        return;
    beat.partners[from].heard_last = true;
    rank_status_stop_listening(beat.ranks, from);
    if (from == 0)
        beat.exit_code = heard->exit_code;
}

static status notes_collect(void) {
    for (;;) {
        note heard = {0};
        int from = -1;
        status outcome = mpi_check(mpi_calls()->collect(&heard, &from), "MPI_Recv");
        if (outcome != STATUS_OK || from < 0)
            return outcome;
        note_take(&heard, from);
    }
}

static void notes_post(void) {
    const rank_status_alarm *alarm = rank_status_raised(beat.ranks);
    note own = {.entry = rank_status_read(beat.ranks, beat.facts.rank),
                .exit_code = beat.exit_code};
    own.last = own.exit_code >= 0;
    own.alarmed = alarm != NULL;
    if (alarm)
        own.alarm = *alarm;
    for (int rank = beat.first_partner; rank < beat.end_partner; rank++) {
        bool sent = false;
        /* A send fails where the partner has died, and its silence reports that. */
        if (!beat.partners[rank].told_last && mpi_calls()->post(rank, &own, &sent) == 0)
            beat.partners[rank].told_last = sent && own.last;
    }
}

/* MPI may end only when no note is left on its way. */
static bool all_have_parted(void) {
    for (int rank = beat.first_partner; rank < beat.end_partner; rank++)
        if (!beat.partners[rank].told_last || !beat.partners[rank].heard_last)
            return false;
    return beat.exit_code >= 0;
}

static void keep_beating(void) {
    for (double due = 0; !all_have_parted(); clock_sleep(TICK_SECONDS)) {
        if (notes_collect() != STATUS_OK)
            rank_status_raise(beat.ranks, NOBODY, "heartbeats failed: %s", error_text());
        bool alarmed = rank_status_review(beat.ranks) != STATUS_OK;
        if (alarmed)
            stop_request(error_text());
        if (alarmed || beat.exit_code >= 0 || clock_now() >= due) {
            notes_post();
            due = clock_now() + BEAT_SECONDS;
        }
    }
}

static void *heartbeat_main(void *unused) {
    (void)unused;
    status_keep(&beat.outcome, mpi_start());
    if (beat.outcome.first == STATUS_OK) {
        partners_create();
        beat.phase = PHASE_BEATING;
        keep_beating();
        beat.phase = PHASE_PARTED;
        if (rank_status_raised(
                beat.ranks)) /* a collective may be stuck, and MPI_Finalize with it */
            return NULL;
        status_keep(&beat.outcome, mpi_check(mpi_calls()->finish(), "MPI_Finalize"));
    }
    beat.phase = PHASE_ENDED;
    return NULL;
}

status heartbeat_start(const launcher *told, mpi_facts *facts, rank_status **ranks) {
    beat.told = *told;
    status outcome = thread_start(&beat.thread, "MPI", heartbeat_main, NULL);
    if (outcome != STATUS_OK)
        return outcome;
    for (double since = clock_now(); beat.phase == PHASE_STARTING;)
        backoff_pause(BACKOFF_USUAL, since);
    if (beat.phase == PHASE_ENDED) {
        thread_join(beat.thread);
        return status_kept(&beat.outcome);
    }
    *facts = beat.facts;
    *ranks = beat.ranks;
    return STATUS_OK;
}

static bool should_wait(double since_alarm, double since_exit) {
    if (beat.phase == PHASE_PARTED)
        return !rank_status_raised(beat.ranks) && !stop_reason() &&
               since_exit < watchdog_hang_timeout();
    if (!rank_status_raised(beat.ranks))
        return true; /* the status table raises the alarm for a partner that falls silent */
    if (beat.exit_code >= 0)
        return since_alarm < FAREWELL_SECONDS;
    return since_alarm < REPORT_SECONDS && rank_status_silence(beat.ranks, 0) < ABSENCE_SECONDS;
}

job_exit heartbeat_finish(int exit_code) {
    if (beat.facts.rank == 0)
        beat.exit_code = exit_code;
    double since = clock_now(), calm_at = since, beating_at = since;
    while (beat.phase != PHASE_ENDED &&
           should_wait(clock_now() - calm_at, clock_now() - beating_at)) {
        backoff_pause(BACKOFF_USUAL, since);
        if (!rank_status_raised(beat.ranks))
            calm_at = clock_now();
        if (beat.phase == PHASE_BEATING)
            beating_at = clock_now();
    }
    if (beat.phase != PHASE_ENDED) {
        thread_detach(beat.thread);
        return (job_exit){beat.exit_code, false};
    }
    thread_join(beat.thread);
    return (job_exit){beat.exit_code, beat.outcome.first == STATUS_OK};
}
