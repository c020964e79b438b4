/* A fleet holds what a comparison needs from many saved runs, and no more, so that ten thousand fit
 * in memory. Its texts are interned: the fleet owns one copy of each, so equal texts are equal
 * pointers. */
#pragma once

#include "base/text_pool.h"
#include "judge/fleet/analysis.h"
#include "judge/fleet/effort.h"

#include <pthread.h>

/* These say what a run was asked to do, and what it left out. Any text may be NULL. */
typedef struct run_terms {
    const char *subcommand, *level;
    const char *gpu_models; /* their names, joined */
    const char *skipped;    /* the titles of the skipped cases, joined */
    double asked_seconds;   /* or NaN */
    int64_t expected_gpus;  /* or 0 */
    /* This has a bit for each node_gap that the run closes for the devices that it measured. */
    unsigned closed_gaps;
    bool has_baseline;
} run_terms;

/* This is what the fleet knows of one run as a whole. */
typedef struct fleet_run {
    const char *host, *file;
    const char *date;         /* as the file gives it, or NULL */
    double started, finished; /* in seconds since 1970; `started` is NaN unless it is credible */
    const char *cpu;          /* the model, or NULL if the run does not list it */
    uint64_t command;         /* the test that stands for its subcommand */
    size_t gpus;
    bool is_whole_host; /* It was asked to measure all the GPUs of one host. */
    /* The runs that are known to be of one machine share this number. It is 0 for a run that saw no
     * card. See machines.h. */
    size_t machine;
    run_terms terms;
} fleet_run;

/* A place is a device as one run saw it, or a job of several hosts. */
typedef struct fleet_place {
    const char *host, *id;
    const char *identity; /* the device's UUID, or else its host and id */
    /* The slot is the host and the PCI address, which a replacement card takes over. It may be
     * NULL. */
    const char *slot;
    const char *started; /* when the run started, or "" if that is not credible */
    uint32_t run;        /* an index into the fleet's runs */
    bool is_job;         /* If so, the host and the identity are a phrase that names its hosts. */
} fleet_place;

/* A card is a GPU as one run listed it. Any text may be NULL. */
typedef struct fleet_card {
    fleet_place place;
    const char *serial, *uuid, *pci;
    int64_t module_id; /* or -1 */
} fleet_card;

/* A test is a hash that stands for one case, or for a whole command. A task is a test with an
 * effort. The engine is NULL if any will do. */
typedef struct fleet_task {
    uint64_t test;
    const char *engine;
    effort effort;
} fleet_task;

/* A demand is a task that a later run must pass. Either the `subject` passes it, or else another
 * card in `slot` does. One of the two may be NULL. */
typedef struct fleet_demand {
    const char *subject, *slot;
    fleet_task task;
} fleet_demand;

/* An attempt records that a subject passed a task. A subject is a device's identity, a slot, a host
 * or a job. */
typedef struct fleet_attempt {
    const char *subject;
    fleet_task task;
    uint32_t run;
    /* The subject is a name that two machines may share, which a UUID and a job are not. */
    bool is_by_name;
} fleet_attempt;

/* A repeat is the rate that one run measured for a device and a case. */
typedef struct fleet_repeat {
    double rate;
    double started; /* in seconds since 1970, or NaN if the run's date is not credible */
    bool is_weaker; /* It was asked for less than the hardest run that stands. */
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
    /* If this is the rate of a weaker run, it owns that of the hardest run that stands. The fleet
     * is judged by those too, so that a weak run cannot lower what a slow device is held against.
     */
    struct fleet_sample *hardest;
    sample_facts facts;
    fleet_task task; /* what a later run must pass to take its place */
    /* It fails under these rates, by its model's figure and by a limit that its run was given. Each
     * is NaN if there is none. */
    float model_floor, limit;
    /* Its run had no reference for it, and neither this release nor the baseline has one. */
    bool is_unjudged;
    verdict mark; /* the comparison's own verdict on it */
} fleet_sample;

#define GPU_COUNT_SETTING "GPU count"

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

/* A fault is something that a run found wrong. It stands until later runs meet all its demands. */
typedef struct fleet_fault {
    fleet_place place;
    fleet_demand *demands;
    size_t demand_count;
    finding finding;           /* Its texts are interned, but the fault owns its details. */
    const char *why_it_stands; /* how a later run fell short, or NULL */
    /* Once it no longer stands, this is the newest run that helped to clear it. */
    uint32_t cleared_by;
    bool is_of_replaced_card;
} fleet_fault;

/* A replacement says that a card's slot now holds another card. */
typedef struct fleet_replacement {
    fleet_place old, new;
} fleet_replacement;

typedef struct fleet {
    fleet_run *runs; /* those that measured something or said why they could not */
    /* A sighting is the place of a host or of a GPU in one run. Once the fleet is settled, there is
     * one for each host and each GPU that is still there, from its newest run. */
    fleet_place *sightings;
    fleet_card *cards;
    fleet_sample *samples;
    fleet_repeat *repeats; /* The samples point into this. */
    fleet_setting *settings;
    fleet_product *products;
    fleet_fault *faults, *cleared;
    fleet_attempt *attempts;
    fleet_replacement *replacements;
    size_t run_count, sighting_count, sample_count, setting_count, product_count;
    size_t fault_count, cleared_count, attempt_count, replacement_count, card_count;
    bool is_simulated; /* Some run had a simulated GPU. */
    double now;        /* in seconds since 1970 */
    /* Maps each group to what analysis_describe_group returns. */
    json_t *groups;
    json_t *hosts; /* Its keys are the hosts that measured something or said why they could not. */
    /* Maps each host name that several machines share to two cards that had one slot there. */
    json_t *shared_names;
    text_pool *texts;
    pthread_mutex_t lock;
} fleet;

fleet *fleet_create(void);
void fleet_destroy(fleet *self); /* NULL is allowed. */
/* Copies what the fleet needs from a run. Any thread may call it. `source` names the run's file. */
void fleet_add(fleet *self, const run *record, const char *source);

/* Returns the fleet's own copy of the text, or NULL for NULL. */
const char *fleet_intern(fleet *self, const char *text);
const char *fleet_intern_and_free(fleet *self, char *text);
/* Appends a fault with the finding's verdict and texts, and a copy of its details. It has no demand
 * yet. The pointer is valid until the next fault is added. */
fleet_fault *fleet_add_fault(fleet *self, fleet_place place, const finding *found);
void fleet_add_demand(fleet_fault *fault, fleet_demand demand);
/* Tells whether one run credibly started after the other had ended. */
bool fleet_is_later(const fleet *self, uint32_t one, uint32_t other);

static inline const fleet_sample *fleet_hardest(const fleet_sample *sample) {
    return sample->hardest ? sample->hardest : sample;
}
/* Returns the index after the last sample of the group that starts at `first`. */
size_t fleet_group_end(const fleet *self, size_t first);
/* Compares two names in natural order. NULL counts as empty. */
int fleet_name_order(const char *one, const char *other);
/* Compares two places by host, then by id and identity, in natural order. */
int fleet_place_order(const fleet_place *one, const fleet_place *other);
/* If the place is a job, turns a finding about it into one that blames no host. */
void fleet_share_blame(finding *found, const fleet_place *place);
/* Adds a finding about a device of the fleet, or about its host if `id` is NULL. */
finding *fleet_report(run *into, const char *host, const char *id, verdict outcome,
                      const char *kind, const char *format, ...) PRINTF_LIKE(6, 7);
