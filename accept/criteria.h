/* What the user of `check` asks of the node: limits, a baseline, a number of GPUs. */
#pragma once

#include "accept/request.h"
#include "judge/node/criteria.h"

/* Reads the files, and starts no driver. Every error is a usage error. */
MUST_CHECK status acceptance_criteria_read(const check_request *asked, acceptance_criteria *self);
/* Adds a finding unless the driver shows the `expected` number of working GPUs. */
MUST_CHECK status acceptance_criteria_count_gpus(run *record, int64_t expected);
