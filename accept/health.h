/* What check and burn both do around their measurements: read each GPU's health before and after,
 * then judge the run. */
#pragma once

#include "judge/node/speed.h"
#include "measure/context.h"

typedef struct node_watch node_watch;

/* Call it after the devices are selected, and before any is used. It also opens the GPUs, and
 * counts that time as part of the driver's start. */
node_watch *accept_health_begin(measure_context *context);
/* Reads the health again, judges that and the speed, and frees the watch. */
void accept_health_end(measure_context *context, node_watch *watch, const criteria *rules);
