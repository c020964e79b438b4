/* What the rounds of one rail have measured. A rail is the ranks that have the same local rank, one
 * on each host, so the hosts of a rail are simply numbered. Nothing here measures or prints. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum round_kind {
    ROUND_SURVEY,    /* all hosts take part */
    ROUND_FOLLOW_UP, /* suspects meet hosts that passed, and slow pairs are repeated */
    ROUND_QUIET,     /* a pair works while no other pair uses its groups' switches */
    ROUND_KINDS,
} round_kind;

/* One measurement of two hosts, of which `one` has the lower number. */
typedef struct pair_sample {
    int one, other;
    int round; /* from 0 */
    round_kind kind;
    double gbs; /* in each direction; NaN if the data arrived wrong */
} pair_sample;

/* Set the first four members, and leave the rest zeroed. */
typedef struct rail_evidence {
    int hosts;
    /* Each host's rack or switch, counted from 0 and never falling. NULL puts all in one. */
    const int *groups;
    double least_gbs;         /* what the user demands of every pair, or 0 */
    double baseline_tier_gbs; /* the rate of a baseline's slower tier, or 0 */
    pair_sample *samples;
    size_t sample_count;
    int rounds_of[ROUND_KINDS];
} rail_evidence;

enum { NO_PARTNER = -1 };

/* Adds a round. Both arrays have an entry for each host, and a pair's rate is read from its lower
 * host's entry. */
void rail_add_round(rail_evidence *self, round_kind kind, const int *partners, const double *gbs);
void rail_clear(rail_evidence *self);
int rail_rounds(const rail_evidence *self);
int rail_group_of(const rail_evidence *self, int host);
int rail_group_count(const rail_evidence *self);
bool rail_leaves_group(const rail_evidence *self, int one, int other);
