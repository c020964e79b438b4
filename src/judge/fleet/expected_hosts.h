/* Holds a fleet against the hosts that the user expects. */
#pragma once

#include "judge/fleet/fleet.h"
#include "measure/context.h"

/* `given` is the value of --expect-hosts: a file of host names, or a list such as node[1-4]. */
MUST_CHECK status expected_hosts_read(const measure_context *context, const char *given,
                                      json_t **names);
/* Reports the expected hosts for which there is no run, and gives the hosts in the run's findings,
 * tables and pictures the user's spelling. A name without a domain matches the same name with one,
 * unless that name occurs with several domains. Call it after all other findings have been added.
 * `expected` may be NULL. */
void expected_hosts_report(const fleet *self, const json_t *expected, run *into);
