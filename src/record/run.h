/* One invocation: its host, devices, results and findings. This is what a result file holds. It
 * owns all that it points to. */
#pragma once

#include "record/result.h"

enum { RUN_SCHEMA = 1 };

/* In order of rank: the highest that applies is the run's. */
typedef enum verdict {
    VERDICT_PASS,
    VERDICT_WARN,
    VERDICT_INCOMPLETE,
    VERDICT_FAIL,
    VERDICT_WRONG,
} verdict;
#define VERDICT_NAMES "pass,warn,incomplete,fail,wrong"

typedef struct finding {
    verdict verdict; /* what it makes of the run; its severity is "warn" for warn, else "fail" */
    char *kind;      /* slow, wrong, health, missing, unreadable, drift, config */
    char *host;      /* or NULL */
    char *device;    /* or NULL */
    char *message;
    json_t *details; /* further keys of the finding, such as rank and cause */
} finding;

typedef struct run {
    char *version;   /* of the gemmbench that measured */
    json_t *command; /* its words */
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
    json_t *details; /* anything else worth saving; only JSON shows it */
} run;

run *run_create(void); /* empty, and incomplete */
void run_destroy(run *self);
void run_add_result(run *self, result *taken);
/* Puts `taken` in the place of one of the run's results, and destroys that. */
void run_replace_result(run *self, result *recorded, result *taken);
/* The finding is about the run's own host until the caller changes that. */
finding *run_add_finding(run *self, verdict outcome, const char *kind, const char *device_id,
                         const char *format, ...) PRINTF_LIKE(5, 6);
/* A device's entry, borrowed, or NULL. */
json_t *run_device(const run *self, const char *device_id);
/* The host's name, borrowed, or NULL if it is unknown. */
const char *run_host(const run *self);
bool run_is_dry(const run *self);
/* The highest verdict among the runs; incomplete for none. */
verdict runs_verdict(const run *const *runs, size_t count);

const char *verdict_name(verdict outcome);
const char *finding_severity(const finding *self);

/* Owns its runs. Start it zeroed. */
typedef struct run_list {
    run **items;
    size_t count;
} run_list;

void run_list_add(run_list *self, run *taken);
void run_list_clear(run_list *self);
