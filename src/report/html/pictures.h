/* The data behind the report's pictures, which pictures.js draws. */
#pragma once

#include "report/layout/layout.h"

/* A new object of lists: groups (see groups.h), shares, sweeps, matrices, histories, rooflines. */
json_t *pictures_of(const layout *report);

/* A new list with a roofline for each model that has both a GEMM and its memory's bandwidth. */
json_t *rooflines_of(const layout *report);
/* The name of the device that a result is of, or else its id, or "". */
const char *picture_model(const run *record, const result *item);
