/* Chooses the pairs of a rail's next round. It is a pure function of the evidence so far.
 *
 * A survey comes first. Up to ALL_PAIRS_HOSTS hosts, it has every pair. With more hosts it has
 * three rounds, however many there are. At most MOST_FURTHER_ROUNDS follow it. */
#pragma once

#include "fabric/scan/evidence.h"

#include <stdint.h>

enum { ALL_PAIRS_HOSTS = 8, MOST_FURTHER_ROUNDS = 5 };

/* Gives each host's partner, or NO_PARTNER. Returns false if the rail needs no more rounds. The
 * seed chooses the survey's pairs among many hosts. */
bool pairing_next(const rail_evidence *evidence, uint64_t seed, int *partners, round_kind *kind);
