/* What check and burn both do around their measurements: read each GPU's health before and after,
 * then judge the run. */
#pragma once

#include "cli/session.h"
#include "judge/node/speed.h"

typedef struct node_watch node_watch;

/* After the devices are selected, and before any is used. It also opens the GPUs, which counts as
 * the driver's start, and has the table end in one line that gives the verdict and its reason. */
node_watch *accept_health_begin(session *self);
/* Adds the findings and frees the watch. With NULL `rules`, speed is held against the model and the
 * siblings. */
void accept_health_end(session *self, node_watch *watch, const criteria *rules);
/* For session.conclude: words the run's summary. accept_health_begin sets it. */
void accept_health_conclude(session *self);
