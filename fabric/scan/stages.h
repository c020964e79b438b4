/* Measures the stages of a scan in turn: the pairs of each rail, the ranks of each host together,
 * and the whole job. */
#pragma once

#include "fabric/scan/rounds.h"
#include "fabric/scan/survey.h"

typedef struct stages {
    survey *survey;
    rounds *rounds;
    uint64_t seed;
    /* Rank 0 calls this after each round, once the survey holds it. */
    void (*after_round)(void *context);
    void *context;
    bool is_in_pairs; /* tells the caller in which stage a failure came */
} stages;

/* Every rank calls this, from its main thread. */
MUST_CHECK status stages_measure(stages *self);
