#include "fabric/job/heartbeat.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "thread/stop.h"
#include "thread/thread.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define TICK_SECONDS 0.02
#define BEAT_SECONDS 0.1
/* These limits apply after an alarm: how long the last messages get to leave, how long rank 0 gets
 * to write its report, and how long it may be silent meanwhile. */
#define LAST_MESSAGE_SECONDS 0.3
#define REPORT_SECONDS 10.0
#define ABSENCE_SECONDS 1.5

typedef struct message {
    rank_status_entry entry;
    bool alarmed;
    rank_status_alarm alarm;
    bool last; /* its sender will send no more */
    int exit_code;
} message;

/* Rank 0 exchanges heartbeats with every other rank, and the others only with rank 0. */
typedef struct peer {
    bool sent_last, received_last;
} peer;

typedef enum phase { PHASE_STARTING, PHASE_BEATING, PHASE_FINALIZING, PHASE_ENDED } phase;

static struct {
    launcher launched;
    pthread_t thread;
    _Atomic phase phase;
    status_keeper outcome; /* The heartbeat thread owns this until it changes the phase. */
    mpi_facts facts;
    rank_status *ranks;
    int first_peer, end_peer;
    peer *peers;
    atomic_int exit_code; /* -1 until rank 0 has given it */
} beat = {.exit_code = -1};

static status mpi_start(void) {
    const mpi_facts *facts = &beat.facts;
    const launcher *launched = &beat.launched;
    status outcome = mpi_module_load();
    if (outcome == STATUS_OK)
        outcome = mpi_check(mpi_calls()->start(sizeof(message), &beat.facts), "MPI_Init_thread");
    if (outcome != STATUS_OK)
        return outcome;
    if ((launched->size && launched->size != facts->size) || launched->rank != facts->rank) {
        char count[32] = "";
        if (launched->size)
            snprintf(count, sizeof count, " of %d", launched->size);
        return fail(STATUS_FAILED,
                    "the launcher started this process as rank %d%s (%s), but %s makes it rank %d "
                    "of %d: use that MPI's own mpirun, or srun --mpi=pmix",
                    launched->rank, count, launched->variable, facts->library, facts->rank,
                    facts->size);
    }
    if (!facts->any_thread)
        return fail(STATUS_FAILED, "%s lacks MPI_THREAD_MULTIPLE, which heartbeats need",
                    facts->library);
    return STATUS_OK;
}

static void peers_create(void) {
    bool is_root = beat.facts.rank == 0;
    beat.ranks = rank_status_create(beat.facts.size, is_root);
    rank_status_register(beat.ranks, beat.facts.rank, "");
    beat.first_peer = is_root ? 1 : 0;
    beat.end_peer = is_root ? beat.facts.size : 1;
    beat.peers = xcalloc((size_t)beat.end_peer, sizeof *beat.peers);
    for (int rank = beat.first_peer; rank < beat.end_peer; rank++)
        rank_status_receive(beat.ranks, rank, NULL);
}

static void message_apply(const message *received, int from) {
    rank_status_receive(beat.ranks, from, &received->entry);
    if (received->alarmed && received->alarm.culprit != NOBODY)
        rank_status_raise(beat.ranks, received->alarm.culprit, "%s", received->alarm.reason);
    else if (received->alarmed)
        stop_request(received->alarm.reason); /* the next review looks for the culprit */
    if (!received->last)
        return;
    beat.peers[from].received_last = true;
    rank_status_stop_listening(beat.ranks, from);
    if (from == 0)
        beat.exit_code = received->exit_code;
}

static status messages_receive(void) {
    for (;;) {
        message received = {0};
        int from = -1;
        status outcome = mpi_check(mpi_calls()->receive(&received, &from), "MPI_Recv");
        if (outcome != STATUS_OK || from < 0)
            return outcome;
        message_apply(&received, from);
    }
}

static void messages_send(void) {
    const rank_status_alarm *alarm = rank_status_raised(beat.ranks);
    message own = {.entry = rank_status_read(beat.ranks, beat.facts.rank),
                   .exit_code = beat.exit_code};
    own.last = own.exit_code >= 0;
    own.alarmed = alarm != NULL;
    if (alarm)
        own.alarm = *alarm;
    for (int rank = beat.first_peer; rank < beat.end_peer; rank++) {
        bool sent = false;
        /* A send to a peer that has died fails. That needs no report, since its silence raises the
         * alarm. */
        if (!beat.peers[rank].sent_last && mpi_calls()->send(rank, &own, &sent) == 0)
            beat.peers[rank].sent_last = sent && own.last;
    }
}

/* MPI may be finalized only when no message is still in flight. */
static bool last_messages_are_exchanged(void) {
    for (int rank = beat.first_peer; rank < beat.end_peer; rank++)
        if (!beat.peers[rank].sent_last || !beat.peers[rank].received_last)
            return false;
    return beat.exit_code >= 0;
}

static void keep_beating(void) {
    for (double due = 0; !last_messages_are_exchanged(); clock_sleep(TICK_SECONDS)) {
        if (messages_receive() != STATUS_OK)
            rank_status_raise(beat.ranks, NOBODY, "heartbeats failed: %s", error_text());
        bool alarmed = rank_status_review(beat.ranks) != STATUS_OK;
        if (alarmed)
            stop_request(error_text());
        if (alarmed || beat.exit_code >= 0 || clock_now() >= due) {
            messages_send();
            due = clock_now() + BEAT_SECONDS;
        }
    }
}

static void *heartbeat_main(void *unused) {
    (void)unused;
    status_keep(&beat.outcome, mpi_start());
    if (beat.outcome.first == STATUS_OK) {
        peers_create();
        beat.phase = PHASE_BEATING;
        keep_beating();
        beat.phase = PHASE_FINALIZING;
        /* After an alarm a collective may be stuck, and MPI_Finalize would then hang too. */
        if (rank_status_raised(beat.ranks))
            return NULL;
        status_keep(&beat.outcome, mpi_check(mpi_calls()->finish(), "MPI_Finalize"));
    }
    beat.phase = PHASE_ENDED;
    return NULL;
}

status heartbeat_start(const launcher *launched, mpi_facts *facts, rank_status **ranks) {
    beat.launched = *launched;
    status outcome = thread_start(&beat.thread, "MPI", heartbeat_main, NULL);
    if (outcome != STATUS_OK)
        return outcome;
    while (beat.phase == PHASE_STARTING)
        clock_sleep(TICK_SECONDS);
    if (beat.phase == PHASE_ENDED) {
        thread_join(beat.thread);
        return status_kept(&beat.outcome);
    }
    *facts = beat.facts;
    *ranks = beat.ranks;
    return STATUS_OK;
}

static bool should_wait(double since_alarm, double since_exit) {
    if (beat.phase == PHASE_FINALIZING)
        return !rank_status_raised(beat.ranks) && !stop_reason() &&
               since_exit < watchdog_hang_timeout();
    if (!rank_status_raised(beat.ranks))
        return true; /* the status table raises the alarm for a peer that falls silent */
    if (beat.exit_code >= 0)
        return since_alarm < LAST_MESSAGE_SECONDS;
    return since_alarm < REPORT_SECONDS && rank_status_silence(beat.ranks, 0) < ABSENCE_SECONDS;
}

job_exit heartbeat_finish(int exit_code) {
    if (beat.facts.rank == 0)
        beat.exit_code = exit_code;
    double no_alarm_at = clock_now(), beating_at = no_alarm_at;
    while (beat.phase != PHASE_ENDED &&
           should_wait(clock_now() - no_alarm_at, clock_now() - beating_at)) {
        clock_sleep(TICK_SECONDS); /* rank 0 may still be timing its baseline on these cores */
        if (!rank_status_raised(beat.ranks))
            no_alarm_at = clock_now();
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
