/* What a scan's rates are held against, beside one another: a saved scan, and the line rate of the
 * hosts' cards. Each host offers its fastest active card in sysfs, with RDMA cards first. */
#pragma once

#include "fabric/scan/survey.h"

/* Takes the usual rates from the saved scans that used this engine. It is a usage error, which
 * names `path`, if they have none for any rail. */
MUST_CHECK status references_take_baseline(survey *self, const run_list *runs, const char *path,
                                           const char *engine);
/* Returns the card of the host whose line rate is the median, or NULL if most hosts have none. */
const network_card *references_usual_card(const survey *self);
/* Does the same, but also returns NULL if the message is too short to reach the line rate. */
const network_card *references_card_to_reach(const survey *self);
/* Returns a new list of the references that a rail has: "min-gbs", "baseline" and "line rate". */
json_t *references_of_rail(const survey *self, int rail);
