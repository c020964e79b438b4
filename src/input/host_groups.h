/* Reads a topology: a table that says which rack or switch each host belongs to. */
#pragma once

#include "base/props.h"

/* Gives a new value for host_groups_find. The table has the columns host and group, under any of
 * their names, and may have others. A host's cell may hold a list in Slurm's form. Every error is
 * STATUS_USAGE. */
MUST_CHECK status host_groups_read(const char *path, json_t **groups);
/* Returns the host's group, or NULL. Letter case does not matter, and a name without a domain
 * matches the same name with one, unless that could mean hosts of several groups. */
const char *host_groups_find(const json_t *groups, const char *host);
