/* A trial takes one case from setup to teardown, on the case's worker. */
#pragma once

#include "measure/trial_link.h"

/* A case's result before anything is known of it. */
result *trial_blank_result(const bench_case *spec);
/* This is the worker's job, and its argument is a trial_link. It leaves the result in the link's
 * `published`, even after a failure, which it also returns. */
status trial_run(void *link);
