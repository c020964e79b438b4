/* Judges whether a GPU has the NVLinks that its model should have in this machine. */
#pragma once

#include "record/run.h"

typedef struct nvlink_state {
    verdict verdict;
    double up, expected; /* These are numbers of links. */
    /* This goes before the expected number in a message, such as "a sibling has". */
    const char *reason;
} nvlink_state;

nvlink_state nvlinks_assess(const run *record, const char *device_id);
