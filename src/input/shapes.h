/* The file of --shapes: a table with the columns m, n, k and, if wanted, name. */
#pragma once

#include "base/props.h"

/* Gives a new list, never empty, of objects with "m", "n", "k" and perhaps "name". A usage error
 * names the file and the line. */
MUST_CHECK status shapes_read(const char *path, double max_dimension, json_t **shapes);
