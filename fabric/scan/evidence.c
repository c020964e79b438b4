#include "fabric/scan/evidence.h"

#include "base/alloc.h"

#include <stdlib.h>

void rail_add_round(rail_evidence *self, round_kind kind, const int *partners, const double *gbs) {
    int round = rail_rounds(self);
    for (int host = 0; host < self->hosts; host++) {
        if (partners[host] <= host)
            continue;
        self->samples = xgrow(self->samples, self->sample_count, sizeof *self->samples);
        self->samples[self->sample_count++] =
            (pair_sample){host, partners[host], round, kind, gbs[host]};
    }
    self->rounds_of[kind]++;
}

void rail_clear(rail_evidence *self) {
    free(self->samples);
    *self = (rail_evidence){0};
}

int rail_rounds(const rail_evidence *self) {
    int rounds = 0;
    for (int kind = 0; kind < ROUND_KINDS; kind++)
        rounds += self->rounds_of[kind];
    return rounds;
}

int rail_group_of(const rail_evidence *self, int host) {
    return self->groups ? self->groups[host] : 0;
}

int rail_group_count(const rail_evidence *self) {
    return rail_group_of(self, self->hosts - 1) + 1;
}

bool rail_leaves_group(const rail_evidence *self, int one, int other) {
    return rail_group_of(self, one) != rail_group_of(self, other);
}
