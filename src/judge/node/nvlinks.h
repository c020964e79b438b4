/* Whether a GPU has the NVLinks that its model should have in this machine. */
#pragma once

#include "record/run.h"

typedef struct nvlink_state {
    verdict verdict;
    double up, expected; /* links */
    const char *reason;  /* words that go before the expected number: "a sibling has" */
} nvlink_state;

nvlink_state nvlinks_assess(const run *record, const char *device_id);
