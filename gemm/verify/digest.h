/* A tile of C boiled down to what verification compares: a weighted sum of every row and column,
 * and a grid of single elements. One digest is made from the inputs' rule, another from the output.
 */
#pragma once

#include "gemm/problem.h"
#include "thread/pool.h"

/* A tile's side bounds the memory that verification takes. */
enum { TILE_SIDE = 32768, PROBES = 16 };
enum { ROWS, COLUMNS };

typedef struct tile {
    size_t first[2], count[2]; /* by ROWS and COLUMNS */
    /* weights[COLUMNS][j] multiplies column j in a row's sum. They are multiples of 2^-10, so that
     * sums of whole numbers stay exact. */
    double *weights[2];
    size_t probes[2][PROBES], probe_count[2]; /* ascending, both edges among them */
} tile;

/* From the inputs, `squares` are sums of squared products; from the output, of squared elements. */
typedef struct digest {
    double *sums[2], *squares[2];
    double probe[PROBES][PROBES], probe_squares[PROBES][PROBES];
} digest;

tile tile_create(const gemm_problem *problem, size_t first_row, size_t first_column);
void tile_destroy(tile *self);

/* One zeroed digest for each thread of a pool. */
digest *digests_create(const tile *area, int count);
/* Adds the others to the first. */
void digests_merge(const tile *area, digest *parts, int count);
void digests_destroy(digest *parts, int count);

/* Gives the line's weighted sum and its sum of squares. */
void line_measure(const double *line, const double *weights, size_t count, double *sum,
                  double *squares);
/* sums += line * scale; squares += line^2 * square_scale. */
void line_spread(const double *line, size_t count, double scale, double square_scale, double *sums,
                 double *squares);

/* These two fill parts[0], using the others on the way. */
MUST_CHECK status digest_inputs(const gemm_problem *problem, const tile *area, thread_pool *helpers,
                                digest *parts);
/* STATUS_WRONG for an element that is not finite or, with `whole`, not a whole number. */
MUST_CHECK status digest_output(const gemm_problem *problem, const tile *area, thread_pool *helpers,
                                stream *queue, const void *c, bool whole, digest *parts);
