/* Narrows saved runs to one device, as the evidence for returning it. */
#pragma once

#include "record/run.h"

/* Replaces the runs by their excerpts (see record/excerpt.h), oldest first. The run that lists the
 * unreadable files is kept, since those files may be about the device. `name` is as for
 * sightings_find. After an error, the list is empty. */
MUST_CHECK status excerpt_runs(run_list *runs, const char *name);
