/* Many saved runs, boiled down to what a comparison needs, so that ten thousand fit in memory.
 * Every text in it is kept once, by the fleet: equal texts are equal pointers. */
#pragma once

#include "judge/node/cause.h"
#include "record/run.h"

#include <pthread.h>

/* A device as one run saw it. */
typedef struct fleet_place {
    const char *host, *id;
    const char *identity; /* its UUID; without one, its host and id */
    const char *slot;     /* its host and PCI address, which a replacement takes over; or NULL */
    const char *started;  /* the run's */
} fleet_place;

/* A result with a rate. */
typedef struct fleet_sample {
    fleet_place place;
    const char *likeness; /* see likeness_key */
    const char *group;    /* that and the power limit */
    const char *peer;     /* the identity of a peer copy's far end; else "" */
    double rate, clock_mhz;
    double expected; /* by the model; NaN if unknown */
    bool may_differ; /* by its machine's wiring or its algorithm, so its group cannot fail it */
    double all_reduce_gbs; /* where `expected` is for that and not for the rate; else NaN */
    const char *basis;
    verdict by_model;
    cause cause;  /* should it turn out slow */
    verdict mark; /* the comparison's own verdict on it */
} fleet_sample;

/* A driver, a library, a VBIOS or a limit. */
typedef struct fleet_trait {
    fleet_place place;
    const char *model, *name, *value;
} fleet_trait;

/* Something that a run found wrong. A later run clears it by repeating all of its `topics`. */
typedef struct fleet_fault {
    fleet_place place;
    uint64_t *topics;
    size_t topic_count;
    finding finding; /* its texts are the fleet's, its details its own */
} fleet_fault;

enum { FLEET_ANY_TOPIC = 0 }; /* stands for whatever was measured */

/* That a run tried a case on a device or in a slot, or a command on a host. */
typedef struct fleet_attempt {
    const char *subject, *started;
    uint64_t topic;
} fleet_attempt;

typedef struct fleet {
    fleet_sample *samples;
    fleet_trait *traits;
    fleet_fault *faults;
    fleet_attempt *attempts;
    size_t sample_count, trait_count, fault_count, attempt_count;
    size_t run_count;
    json_t *groups; /* group: {model, benchmark, params, engine, path, unit, power_limit_w, case} */
    json_t *hosts;  /* name: true, for each host that measured something or said why it could not */
    json_t *texts;
    pthread_mutex_t lock;
} fleet;

fleet *fleet_create(void);
void fleet_destroy(fleet *self); /* NULL is fine */
/* From any thread. `source` names the file. It keeps nothing of the run's. */
void fleet_add(fleet *self, const run *record, const char *source);
/* After the last fleet_add: drops what a newer run has replaced, and sorts samples by group and
 * traits by model, name and value, whatever the order in which the runs came. */
void fleet_settle(fleet *self);

/* The end of the group that starts at sample `first`. */
size_t fleet_group_end(const fleet *self, size_t first);
/* By host, then id, in natural order. */
int fleet_place_order(const fleet_place *one, const fleet_place *other);
/* A finding about a device of the fleet, or with no `id`, about its host. */
finding *fleet_report(run *into, const char *host, const char *id, verdict outcome,
                      const char *kind, const char *format, ...) PRINTF_LIKE(6, 7);
