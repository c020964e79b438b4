/* A run is the record of one invocation: its host, devices, results and findings. A result file
 * holds one run, or a bundle of several. A run owns everything that it points to. */
#pragma once

#include "record/result.h"

enum { RUN_SCHEMA = 1 };

/* These go from best to worst. A run's verdict is the worst that applies. */
typedef enum verdict {
    VERDICT_PASS,
    VERDICT_WARN,
    VERDICT_INCOMPLETE,
    VERDICT_FAIL,
    VERDICT_WRONG,
} verdict;
#define VERDICT_NAMES "pass,warn,incomplete,fail,wrong"

typedef struct finding {
    /* The run's verdict is at least this. The saved severity is "warn" for warn, and otherwise
     * "fail". */
    verdict verdict;
    char *kind;   /* slow, wrong, health, missing, unreadable, drift, config */
    char *host;   /* or NULL */
    char *device; /* or NULL */
    char *message;
    json_t *details; /* further keys of the finding, such as rank and cause */
    /* These two are not saved. A fault that can happen in mid-run has an `event`, which tells it
     * from the device's other faults even if its message changes. `count` says how often it has
     * happened, where that is known. */
    char *event;
    double count;
} finding;

typedef struct run {
    char *version;   /* of the gemmbench that measured */
    json_t *command; /* the words of the command line */
    char *started, *finished;
    verdict verdict;
    char *summary;   /* one line of at most 80 characters that ends the table, or NULL */
    json_t *host;    /* name, and what else is known */
    json_t *devices; /* entries of device_describe */
    result **results;
    size_t result_count;
    finding **findings;
    size_t finding_count;
    json_t *tables;  /* name: [flat rows], about the whole run, such as libraries */
    json_t *details; /* Only the JSON format shows these. */
} run;

run *run_create(void); /* The new run is empty, and its verdict is incomplete. */
void run_destroy(run *self);
/* A draft shares all that the run holds, and also has the `more` results. Findings may be added to
 * it, and keys set in its details. The run must not change until the draft is cleared. */
run run_draft_of(const run *self, result *const *more, size_t count);
void run_draft_clear(run *draft, const run *original);
/* Takes ownership of the result. */
void run_add_result(run *self, result *taken);
/* Puts `taken` in the place of `recorded`, which is one of the run's results, and destroys
 * `recorded`. */
void run_replace_result(run *self, result *recorded, result *taken);
/* The finding is about the run's own host until the caller changes that. */
finding *run_add_finding(run *self, verdict outcome, const char *kind, const char *device_id,
                         const char *format, ...) PRINTF_LIKE(5, 6);
/* Returns the device's entry, which belongs to the run, or NULL. */
json_t *run_device(const run *self, const char *device_id);
/* Returns the host's name, which belongs to the run, or NULL if it is unknown. */
const char *run_host(const run *self);
bool run_is_dry(const run *self);
/* Returns the worst verdict among the runs, or incomplete if there are none. */
verdict runs_verdict(const run *const *runs, size_t count);

const char *verdict_name(verdict outcome);
const char *finding_severity(const finding *self);

/* The list owns its runs. Start it zeroed. */
typedef struct run_list {
    run **items;
    size_t count;
} run_list;

void run_list_add(run_list *self, run *taken);
void run_list_clear(run_list *self);
