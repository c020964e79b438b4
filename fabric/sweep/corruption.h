/* Reports wrong data, and decides which rank it points to. */
#pragma once

#include "fabric/traffic/traffic.h"

/* A rank that holds wrong data, and whose data that was, as a traffic_report gives them. */
typedef struct sighting {
    int rank, sender;
} sighting;

/* Returns the rank at fault, or NOBODY if the sightings fit more than one. `count` is not 0. */
int corruption_culprit(collective_op op, int ranks, const sighting *seen, size_t count);
/* Tells whether a rank of this process holds wrong data after the newest round. */
bool corruption_is_seen(const traffic *flow);
/* This is an exchange of the job, for when some process has seen wrong data. It gives STATUS_WRONG,
 * and records the culprit if another round of `repeats` operations confirms it. If the exchange is
 * cut short, it goes by what this process has seen, and gives the exchange's error only if that is
 * nothing. */
MUST_CHECK status corruption_conclude(traffic *flow, collective_op op, size_t repeats,
                                      result *into);
