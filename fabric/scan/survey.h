/* All that a scan was asked and has measured so far. Only rank 0's holds measurements. The results
 * and the findings are made from it alone, so they can be made at any moment. */
#pragma once

#include "fabric/scan/diagnosis.h"
#include "fabric/scan/roster.h"
#include "record/run.h"

/* This metric of a rail's result is the rate of its slower tier, if it has one. */
#define KEY_SLOWER_TIER "slower_tier"

/* A scan's results say in KEY_SCOPE which ranks worked together. */
#define SCOPE_PAIRS "pairs"
#define SCOPE_HOST "host"
#define SCOPE_JOB "job"

typedef struct survey_rail {
    const roster_host **hosts; /* those that have this rail, as the evidence numbers them */
    int *groups;
    rail_evidence evidence;
    rail_diagnosis found; /* of the evidence so far */
    int64_t operations;   /* that were timed, in all its pairs */
    bool is_finished;
    double baseline_gbs; /* NaN if there is none */
} survey_rail;

/* An all-reduce that is measured on each host, or once on the whole job. */
typedef struct survey_sum {
    int count;
    double *best_gbs; /* the bus bandwidth of each; NaN if it has none */
    bool *was_wrong;
    int rounds;
    int64_t operations;
    bool is_finished;
    double baseline_gbs;
} survey_sum;

typedef struct survey {
    roster roster;
    bool is_on_gpus;
    size_t bytes;
    size_t job_bytes; /* of the whole job's all-reduce, which grows with its ranks */
    double least_gbs; /* --min-gbs, or 0 */
    survey_rail *rails;
    int rail_count; /* of those that two hosts or more have */
    survey_sum host_sums, job_sum;
    result
        *transport; /* its labels, warnings and details say what carried the pairs' data; or NULL */
    const char *sockets; /* the library's name for a transport through sockets, or NULL */
} survey;

/* Makes room for the measurements, once the first five members are set. */
void survey_lay_out(survey *self);
void survey_clear(survey *self);
/* Adds a round to a rail's evidence, and diagnoses it afresh. */
void survey_add_round(survey_rail *rail, round_kind kind, const int *partners, const double *gbs);

/* Returns the parameters of a result, as a new object. `rail` counts only for SCOPE_PAIRS. */
json_t *survey_params(const survey *self, const char *scope, int rail);
bool survey_has_host_sums(const survey *self);
bool survey_has_job_sum(const survey *self);
/* Returns a new array with the bus bandwidth that each host is held against, which is what the
 * fastest third of the hosts like it reach, or with `of_best` the fastest one. It is NaN if no
 * other host is like it. */
double *survey_host_references(const survey *self, bool of_best);
size_t survey_bytes_of(const survey *self, const survey_sum *sum);
/* Returns the message for the whole job's all-reduce, in which each rank's part is at least `part`
 * bytes long if that takes no more than `most` in all. It is never shorter than that of the pairs.
 */
size_t survey_job_bytes(const survey *self, size_t part, size_t most);
