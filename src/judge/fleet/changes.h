/* Decides which changes since a baseline are more than noise. */
#pragma once

#include "judge/fleet/fleet.h"
#include "judge/fleet/spread.h"

/* A change is a device's case, now and in the baseline. Losses are shares, such as 0.03. */
typedef struct change {
    const fleet_sample *now, *before;
    double share; /* the rate now, as a share of the earlier one */
    verdict verdict;
    /* If it warns only together with other results of its device, this is their number on both
     * sides and their loss. Otherwise the number is 0. */
    unsigned pooled_count;
    double pooled_loss;
    double shared_loss; /* what its whole group has lost, or 0 if that is not worth a warning */
} change;

/* Fills in the changes, which come with `now` and `before`, in the order of the fleet's samples.
 * Those become the hardest runs where that gives a worse verdict. */
void changes_judge(change *changes, size_t count, margins allowed);
