/* Holds a fleet against the hosts that the user expects. */
#pragma once

#include "judge/fleet/fleet.h"
#include "measure/context.h"

/* `given` is the value of --expect-hosts: a file of host names, or a list such as node[1-4]. */
MUST_CHECK status expected_hosts_read(const measure_context *context, const char *given,
                                      json_t **names);
/* Reports the expected hosts for which there is no run. A short name matches a full one. Call it
 * after all other findings have been added. `expected` may be NULL. */
void expected_hosts_report(const fleet *self, const json_t *expected, run *into);
