/* A fleet holds what a comparison needs from many saved runs, and no more, so that ten thousand fit
 * in memory. Its texts are interned: the fleet owns one copy of each, so equal texts are equal
 * pointers. */
#pragma once

#include "judge/fleet/analysis.h"

#include <pthread.h>

/* A place is a device as one run saw it, or a job of several hosts. */
typedef struct fleet_place {
    const char *host, *id;
    const char *identity; /* the device's UUID, or else its host and id */
    /* The slot is the host and the PCI address, which a replacement card takes over. It may be
     * NULL. */
    const char *slot;
    const char *started; /* when the run started */
    bool is_job;         /* If so, the host and the identity are a phrase that names its hosts. */
} fleet_place;

/* A repeat is the rate that one run measured for a device and a case. */
typedef struct fleet_repeat {
    double rate;
    double started; /* in seconds since 1970, or NaN if the run's date is not credible */
} fleet_repeat;

/* A sample is the rate that counts for a device and a case. */
typedef struct fleet_sample {
    fleet_place place;
    const char *likeness; /* see likeness_key */
    const char *group;    /* Samples are compared with the others of their group. */
    const char *peer;     /* the identity of a peer copy's destination, or "" */
    double rate;
    /* These are all the runs of this device and case, with the sample's own among them. The newest
     * comes first, and those without a credible date come last. */
    const fleet_repeat *repeats;
    size_t repeat_count;
    sample_facts facts;
    verdict mark; /* the comparison's own verdict on it */
} fleet_sample;

/* A setting is the version of a driver, a library or a VBIOS, a power limit or a count of GPUs. */
typedef struct fleet_setting {
    fleet_place place;
    const char *model, *name, *value;
    bool is_wrong_kernel; /* a BLAS that ran an older CPU's kernel */
} fleet_setting;

/* A product is a verified result that has digests of its output. */
typedef struct fleet_product {
    fleet_place place;
    uint64_t recipe;     /* see digests_recipe */
    const char *digests; /* see digests_list; sound devices share one such text */
    const char *model, *title, *file;
} fleet_product;

/* A fault is something that a run found wrong. It is cleared once later runs have repeated all of
 * its tests. A test is a hash that stands for one case, or for a whole command. */
typedef struct fleet_fault {
    fleet_place place;
    uint64_t *tests;
    double *least_rates; /* what a repeat of each test must reach; 0 or NaN demands nothing */
    size_t test_count;
    finding finding; /* Its texts are interned, but the fault owns its details. */
} fleet_fault;

enum { FLEET_ANY_TEST = 0 }; /* This test stands for any case at all. */

/* An attempt records that a run tried a test. Its subject is a device's identity or a slot for a
 * case, and a host for a command. */
typedef struct fleet_attempt {
    const char *subject, *started;
    uint64_t test;
    double rate; /* what its subject reached in a job, or NaN */
} fleet_attempt;

typedef struct fleet {
    fleet_sample *samples;
    fleet_repeat *repeats; /* The samples point into this. */
    fleet_setting *settings;
    fleet_product *products;
    fleet_fault *faults;
    fleet_attempt *attempts;
    size_t sample_count, setting_count, product_count, fault_count, attempt_count;
    size_t run_count;
    /* Maps each group to {model, benchmark, params, engine, path, unit, power_limit_w, case}. */
    json_t *groups;
    json_t *hosts; /* Its keys are the hosts that measured something or said why they could not. */
    json_t *texts; /* Its keys are the interned texts. */
    pthread_mutex_t lock;
} fleet;

fleet *fleet_create(void);
void fleet_destroy(fleet *self); /* NULL is allowed. */
/* Copies what the fleet needs from a run. Any thread may call it. `source` names the run's file. */
void fleet_add(fleet *self, const run *record, const char *source);
/* Call this after the last fleet_add. It drops what newer runs have replaced, and sorts the samples
 * by group, the settings by model, name and value, and the products by recipe. Older products stay,
 * since they may have other seeds. The outcome does not depend on the order in which the runs were
 * added. */
void fleet_finish(fleet *self);

/* Returns the index after the last sample of the group that starts at `first`. */
size_t fleet_group_end(const fleet *self, size_t first);
/* Returns `hash` extended by a text. NULL counts as empty. */
uint64_t fleet_hash(uint64_t hash, const char *text);
/* Compares two names in natural order. NULL counts as empty. */
int fleet_name_order(const char *one, const char *other);
/* Compares two places by host, then by id and identity, in natural order. */
int fleet_place_order(const fleet_place *one, const fleet_place *other);
/* If the place is a job, turns a finding about it into one that blames no host. */
void fleet_share_blame(finding *found, const fleet_place *place);
/* Adds a finding about a device of the fleet, or about its host if `id` is NULL. */
finding *fleet_report(run *into, const char *host, const char *id, verdict outcome,
                      const char *kind, const char *format, ...) PRINTF_LIKE(6, 7);
