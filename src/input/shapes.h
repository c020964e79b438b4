/* The file of --shapes: a table with the columns m, n, k and, if wanted, name. */
#pragma once

#include "base/props.h"

/* A new list of {"m", "n", "k"[, "name"]}, never empty. A usage error names the file and the line.
 */
MUST_CHECK status shapes_read(const char *path, json_t **shapes);
