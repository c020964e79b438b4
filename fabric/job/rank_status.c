#include "fabric/job/rank_status.h"

#include "base/clock.h"
#include "base/units.h"
#include "record/keys.h"
#include "thread/lock.h"
#include "thread/stop.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

/* When a run is stopped, a rank is named if it has been silent or has kept others waiting this
 * long. */
#define SUSPECT_SECONDS 0.6
/* A stall is declared this much later than the hang timeout, so that a hung rank's own watchdog,
 * which knows more about the hang, reports it first. */
#define STALL_MARGIN_SECONDS 1.0
#define SUSPENDED_SECONDS 2.0

typedef struct tracked_entry {
    rank_status_entry entry;
    double reported_at;
    double heartbeat_at; /* NaN if no heartbeat is expected from the rank */
} tracked_entry;

struct rank_status {
    pthread_mutex_t lock;
    int size;
    bool tracks_all_ranks;
    tracked_entry *entries;
    double allowance, reviewed_at;
    rank_status_alarm alarm; /* fixed once `raised` */
    atomic_bool raised;
};

rank_status *rank_status_create(int size, bool tracks_all_ranks) {
    rank_status *self = xcalloc(1, sizeof *self);
    require_zero(pthread_mutex_init(&self->lock, NULL), "pthread_mutex_init");
    self->size = size;
    self->tracks_all_ranks = tracks_all_ranks;
    self->entries = xcalloc((size_t)size, sizeof *self->entries);
    self->reviewed_at = clock_now();
    for (int rank = 0; rank < size; rank++)
        self->entries[rank] = (tracked_entry){{.step = "starting"}, self->reviewed_at, NAN};
    return self;
}

void rank_status_destroy(rank_status *self) {
    if (!self)
        return;
    require_zero(pthread_mutex_destroy(&self->lock), "pthread_mutex_destroy");
    free(self->entries);
    free(self);
}

void rank_status_register(rank_status *self, int rank, const char *device_id) {
    struct utsname system;
    require_zero(uname(&system), "uname");
    lock_take(&self->lock);
    rank_status_entry *entry = &self->entries[rank].entry;
    snprintf(entry->host, sizeof entry->host, "%s", system.nodename);
    snprintf(entry->device, sizeof entry->device, "%s", device_id);
    lock_drop(&self->lock);
}

void rank_status_report(rank_status *self, int rank, bool waiting, const char *step) {
    if (self->raised || stop_reason())
        return; /* keeps the step in which each rank was when the run stopped */
    lock_take(&self->lock);
    tracked_entry *own = &self->entries[rank];
    snprintf(own->entry.step, sizeof own->entry.step, "%s", step);
    own->entry.waiting = waiting;
    own->entry.unresponsive = false;
    own->entry.reports++;
    own->reported_at = clock_now();
    lock_drop(&self->lock);
}

void rank_status_report_unresponsive(rank_status *self, int rank, bool unresponsive) {
    lock_take(&self->lock);
    self->entries[rank].entry.unresponsive = unresponsive;
    lock_drop(&self->lock);
}

void rank_status_report_network_error(rank_status *self, int rank) {
    lock_take(&self->lock);
    self->entries[rank].entry.has_network_error = true;
    lock_drop(&self->lock);
}

void rank_status_receive(rank_status *self, int rank, const rank_status_entry *entry) {
    lock_take(&self->lock);
    tracked_entry *other = &self->entries[rank];
    other->heartbeat_at = clock_now();
    if (entry) {
        if (entry->reports != other->entry.reports)
            other->reported_at = other->heartbeat_at;
        other->entry = *entry;
    }
    lock_drop(&self->lock);
}

double rank_status_silence(rank_status *self, int rank) {
    lock_take(&self->lock);
    double silence = fmax(clock_now() - self->entries[rank].heartbeat_at, 0);
    lock_drop(&self->lock);
    return silence;
}

void rank_status_stop_listening(rank_status *self, int rank) {
    lock_take(&self->lock);
    self->entries[rank].heartbeat_at = NAN;
    lock_drop(&self->lock);
}

rank_status_entry rank_status_read(rank_status *self, int rank) {
    lock_take(&self->lock);
    rank_status_entry entry = self->entries[rank].entry;
    lock_drop(&self->lock);
    return entry;
}

rank_name rank_status_name(rank_status *self, int rank) {
    rank_status_entry entry = rank_status_read(self, rank);
    rank_name name;
    if (*entry.device)
        snprintf(name.text, sizeof name.text, "rank %d (%s on %s)", rank, entry.device, entry.host);
    else
        snprintf(name.text, sizeof name.text, "rank %d%s%s", rank, *entry.host ? " on " : "",
                 entry.host);
    return name;
}

json_t *rank_status_describe(rank_status *self, int rank) {
    rank_status_entry entry =
        rank == NOBODY ? (rank_status_entry){0} : rank_status_read(self, rank);
    json_t *who = json_object();
    props_set(who, KEY_RANK, rank == NOBODY ? json_null() : json_integer(rank));
    props_set_text(who, KEY_HOST, *entry.host ? entry.host : NULL);
    props_set_text(who, KEY_DEVICE, *entry.device ? entry.device : NULL);
    return who;
}

void rank_status_allow(rank_status *self, double seconds) {
    lock_take(&self->lock);
    self->allowance = seconds;
    lock_drop(&self->lock);
}

void rank_status_raise(rank_status *self, int culprit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    lock_take(&self->lock);
    if (!self->raised) {
        self->alarm.culprit = culprit;
        vsnprintf(self->alarm.reason, sizeof self->alarm.reason, format, arguments);
        self->raised = true;
    }
    lock_drop(&self->lock);
    va_end(arguments);
}

const rank_status_alarm *rank_status_raised(rank_status *self) {
    return self->raised ? &self->alarm : NULL;
}

status rank_status_check(rank_status *self) {
    return self->raised ? fail(STATUS_STOPPED, "%s", self->alarm.reason) : STATUS_OK;
}

/* The status table at one moment. */
typedef struct snapshot {
    int quietest, silent_count;
    double silence; /* of the quietest */
    int straggler;  /* the working rank whose last report is oldest, or NOBODY */
    double lag;     /* how long the straggler has kept another rank waiting */
    double stall;   /* how long all have waited, less the allowance */
    int unresponsive, unresponsive_count;
} snapshot;

/* A gap in the reviews means that this process was suspended, and the others probably were too. */
static void excuse_suspension(rank_status *self, double now) {
    for (int rank = 0; now - self->reviewed_at > SUSPENDED_SECONDS && rank < self->size; rank++) {
        self->entries[rank].reported_at = now;
        if (!isnan(self->entries[rank].heartbeat_at))
            self->entries[rank].heartbeat_at = now;
    }
    self->reviewed_at = now;
}

static snapshot snapshot_take(rank_status *self) {
    snapshot seen = {.quietest = NOBODY, .straggler = NOBODY};
    double longest_work = -1, longest_wait = 0, shortest_wait = INFINITY;
    lock_take(&self->lock);
    double now = clock_now();
    excuse_suspension(self, now);
    for (int rank = 0; rank < self->size; rank++) {
        const tracked_entry *each = &self->entries[rank];
        double silence = now - each->heartbeat_at, still = now - each->reported_at;
        seen.silent_count += silence > SUSPECT_SECONDS;
        if (silence > seen.silence) {
            seen.silence = silence;
            seen.quietest = rank;
        }
        if (each->entry.unresponsive && self->tracks_all_ranks && seen.unresponsive_count++ == 0)
            seen.unresponsive = rank;
        if (each->entry.waiting) {
            longest_wait = fmax(longest_wait, still);
            shortest_wait = fmin(shortest_wait, still);
        } else if (self->tracks_all_ranks && still > longest_work) {
            longest_work = still;
            seen.straggler = rank;
        }
    }
    seen.lag = self->size == 1 ? longest_work : fmin(longest_work, longest_wait);
    if (self->tracks_all_ranks && seen.straggler == NOBODY)
        seen.stall = shortest_wait - self->allowance;
    lock_drop(&self->lock);
    return seen;
}

static void raise_silence(rank_status *self, const snapshot *seen, const char *stop) {
    char others[48] = "";
    if (seen->silent_count > 1)
        snprintf(others, sizeof others, "; %d ranks are silent in all", seen->silent_count);
    rank_status_raise(self, seen->quietest, "%s%s%s has sent no heartbeat for %s%s",
                      stop ? stop : "", stop ? ": " : "",
                      rank_status_name(self, seen->quietest).text,
                      format_seconds(seen->silence).text, others);
}

/* A healthy GPU also fails to answer pings where its streams share one hardware queue. All the GPUs
 * then fail alike, so one is blamed only if at least half of them answer. */
static bool has_unresponsive_gpu(const rank_status *self, const snapshot *seen) {
    return seen->unresponsive_count > 0 && seen->unresponsive_count * 2 <= self->size;
}

static void raise_unresponsive_gpu(rank_status *self, const snapshot *seen, const char *stop) {
    rank_status_raise(self, seen->unresponsive,
                      "%s%s%s hung %s: its GPU does not answer, though others do", stop ? stop : "",
                      stop ? ": " : "", rank_status_name(self, seen->unresponsive).text,
                      rank_status_read(self, seen->unresponsive).step);
}

static void raise_stop(rank_status *self, const snapshot *seen, const char *stop) {
    /* A launcher that is ending the job may silence many ranks before its signal arrives here. */
    if (seen->silent_count > 1 && stop_signal())
        rank_status_raise(self, NOBODY,
                          "%s: %d ranks are silent; the launcher may say which was first", stop,
                          seen->silent_count);
    else if (seen->silent_count)
        raise_silence(self, seen, stop);
    else if (has_unresponsive_gpu(self, seen))
        raise_unresponsive_gpu(self, seen, stop);
    else if (seen->lag > SUSPECT_SECONDS && !stop_signal())
        rank_status_raise(self, seen->straggler, "%s while %s was %s%s", stop,
                          rank_status_name(self, seen->straggler).text,
                          rank_status_read(self, seen->straggler).step,
                          self->size > 1 ? " and others waited for it" : "");
    else if (self->tracks_all_ranks)
        rank_status_raise(
            self, NOBODY, "%s while the ranks were %s", stop,
            rank_status_read(self, seen->straggler == NOBODY ? 0 : seen->straggler).step);
    else
        rank_status_raise(self, NOBODY, "%s", stop);
}

static void raise_stall(rank_status *self, const snapshot *seen) {
    if (has_unresponsive_gpu(self, seen))
        raise_unresponsive_gpu(self, seen, NULL);
    else
        rank_status_raise(
            self, NOBODY,
            "no rank has moved for %s, though all have arrived and are %s: suspect the links "
            "between them (NCCL_DEBUG=INFO shows NCCL's)",
            format_seconds(seen->stall).text, rank_status_read(self, 0).step);
}

status rank_status_review(rank_status *self) {
    const char *stop = stop_reason();
    snapshot seen = snapshot_take(self);
    if (stop)
        raise_stop(self, &seen, stop);
    else if (seen.silence > fmax(watchdog_hang_timeout(), SUSPECT_SECONDS))
        raise_silence(self, &seen, NULL);
    else if (seen.stall > watchdog_hang_timeout() + STALL_MARGIN_SECONDS)
        raise_stall(self, &seen);
    return rank_status_check(self);
}
