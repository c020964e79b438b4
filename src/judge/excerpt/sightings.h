/* Finds the saved runs in which one device appears, whatever its host and id were in each. */
#pragma once

#include "record/run.h"

/* Returns a new list that is in step with `runs`. It has null for a run that did not see the
 * device, and otherwise an object with its `host`, its `id` and its `identity`, and its `uuid`,
 * `serial`, `name`, `part_number` and `pci` where those are known.
 *
 * `name` is a UUID, a serial, an id or a PCI address. The last two may follow a host and a slash.
 * It is a usage error if that names no device, or more than one. */
MUST_CHECK status sightings_find(const run_list *runs, const char *name, json_t **found);
