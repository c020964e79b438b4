/* How K is cut into the shards' slices, and C into panels of rows. */
#pragma once

#include "gemm/problem.h"

enum { MOST_PANELS = 64 };

/* Returns the problem restricted to one rank's slice of K. There may be at most K shards. */
gemm_problem split_slice(const gemm_problem *whole, device_kind kind, int rank, int shards);
/* Returns the number of rows in every panel but the last, which has the rest. Rounding may leave
 * fewer panels than were asked for. */
size_t split_panel_rows(size_t m, int panels);
