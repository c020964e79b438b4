/* One case from setup to teardown, on its worker. */
#pragma once

#include "measure/trial_link.h"

/* A case's result before anything is known of it. */
result *trial_blank_result(const bench_case *spec);
/* A worker_job on a trial_link. The outcome is in `published`; so is a failure, which it returns
 * too. */
status trial_run(void *link);
