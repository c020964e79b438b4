/* Decides which samples are compared with one another, and names the devices that are left out. */
#pragma once

#include "judge/fleet/fleet.h"

/* Joins the groups that made the same demand of the same model, so that no fault can put a device
 * in a group of its own. The largest gives its description to all. The samples stay sorted. */
void groups_join(fleet *self);
/* Returns a title that names everything that sets a group apart, for the caller to free. The group
 * is the samples from `first` to before `end`. */
char *groups_title(const fleet *self, size_t first, size_t end);
/* Warns of the devices that ran something else than the rest of their model, and so were not
 * compared with it. */
void groups_report_uncompared(const fleet *self, run *into);
