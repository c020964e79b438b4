/* What check, burn and memtest do around their measurements: watch each GPU's health, report its
 * faults as they happen, and then judge the run. */
#pragma once

#include "judge/node/speed.h"
#include "measure/context.h"

typedef struct node_watch node_watch;

/* Call it after the devices are selected, and before any is used. It also opens the GPUs, and
 * counts that time as part of the driver's start. `rules` must last until the end. */
node_watch *accept_health_begin(measure_context *context, const criteria *rules);
/* Reads the health again, judges that and the speed, and frees the watch. */
void accept_health_end(measure_context *context, node_watch *watch);
