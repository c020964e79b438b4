/* Copies what one run knows about one device. */
#pragma once

#include "record/run.h"

/* Returns a new excerpt, whose verdict is that of the device alone. `sighting` comes from
 * sightings_find. */
run *narrow_run(const run *whole, const json_t *sighting);
/* Tells whether several ranks worked on the result, so that it is no measurement of one device. */
bool narrow_is_joint(const result *measured);
