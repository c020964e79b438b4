#include "gemm/verify/verify.h"

#include "base/sizes.h"
#include "gemm/verify/checksums.h"
#include "gemm/verify/tolerance.h"

#include <math.h>

enum { MAX_THREADS = 16, MIN_ELEMENTS_PER_THREAD = 1 << 18 };

/* This describes the rows, or the columns, whose checksums are wrong. */
typedef struct mismatches {
    size_t count, first;
    double error, allowed; /* for the first of them */
} mismatches;

static mismatches compare_checksums(const tile *area, int side, const checksums *expected,
                                    const checksums *actual, const tolerance *bound) {
    mismatches wrong = {0};
    for (size_t i = 0; i < area->count[side]; i++) {
        double error = fabs(actual->sums[side][i] - expected->sums[side][i]);
        double allowed = tolerance_of_checksum(bound, actual->squares[side][i],
                                               expected->squares[side][i], area->count[!side]);
        if (!(error <= allowed) && wrong.count++ == 0)
            wrong = (mismatches){1, area->first[side] + i, error, allowed};
    }
    return wrong;
}

static status compare_probes(const tile *area, const checksums *expected, const checksums *actual,
                             const tolerance *bound) {
    for (size_t i = 0; i < area->probe_count[ROWS]; i++)
        for (size_t j = 0; j < area->probe_count[COLUMNS]; j++) {
            double truth = expected->probe[i][j], value = actual->probe[i][j];
            double allowed = tolerance_of_element(bound, truth, expected->probe_squares[i][j]);
            if (!(fabs(value - truth) <= allowed))
                return fail(STATUS_WRONG, "C[%zu][%zu] is %.10g, not %.10g (allowed error %.2g)",
                            area->first[ROWS] + area->probes[ROWS][i],
                            area->first[COLUMNS] + area->probes[COLUMNS][j], value, truth, allowed);
        }
    return STATUS_OK;
}

static status compare(const tile *area, const checksums *expected, const checksums *actual,
                      const tolerance *bound) {
    status outcome = compare_probes(area, expected, actual, bound);
    if (outcome != STATUS_OK)
        return outcome;
    mismatches rows = compare_checksums(area, ROWS, expected, actual, bound);
    mismatches columns = compare_checksums(area, COLUMNS, expected, actual, bound);
    if (rows.count == 1 && columns.count == 1)
        return fail(STATUS_WRONG,
                    "C[%zu][%zu] is wrong: its row's checksum is off by %.3g (allowed %.2g)",
                    rows.first, columns.first, rows.error, rows.allowed);
    if (rows.count + columns.count == 0)
        return STATUS_OK;
    const mismatches *shown = rows.count ? &rows : &columns;
    return fail(STATUS_WRONG,
                "the checksums of %zu rows and %zu columns of C are wrong; %s %zu is off by %.3g "
                "(allowed %.2g)",
                rows.count, columns.count, rows.count ? "row" : "column", shown->first,
                shown->error, shown->allowed);
}

static status verify_tile(const verify_request *request, thread_pool *pool, size_t row,
                          size_t column, uint64_t *digest) {
    const gemm_problem *problem = &request->problem;
    tolerance bound = tolerance_of(problem, request->accumulator, request->partials);
    tile area = tile_create(problem, row, column);
    int thread_count = pool_size(pool);
    checksums *actual = checksums_create(&area, thread_count),
              *expected = checksums_create(&area, thread_count);
    status outcome = checksums_of_output(problem, &area, pool, request->stream, request->c,
                                         bound.exact, actual, digest);
    if (outcome == STATUS_OK)
        outcome = checksums_of_inputs(problem, &area, pool, expected);
    if (outcome == STATUS_OK)
        outcome = compare(&area, expected, actual, &bound);
    checksums_destroy(expected, thread_count);
    checksums_destroy(actual, thread_count);
    tile_destroy(&area);
    return outcome;
}

status verify_product(const verify_request *request) {
    const gemm_problem *problem = &request->problem;
    size_t elements = (problem->m + problem->n) * problem->k_count + problem->m * problem->n;
    size_t threads = size_min(size_min((size_t)request->threads, MAX_THREADS),
                              elements / MIN_ELEMENTS_PER_THREAD);
    thread_pool *pool = NULL;
    uint64_t digest = 0;
    status outcome = request->stream->device->ops->wait(request->stream);
    if (outcome == STATUS_OK)
        outcome = pool_create((int)size_max(threads, 1), &pool);
    for (size_t row = 0; outcome == STATUS_OK && row < problem->m; row += TILE_SIDE)
        for (size_t column = 0; outcome == STATUS_OK && column < problem->n; column += TILE_SIDE)
            outcome = verify_tile(request, pool, row, column, &digest);
    pool_destroy(pool);
    if (outcome == STATUS_OK && request->digest)
        *request->digest = digest;
    if (outcome == STATUS_WRONG && problem->init == INIT_EXACT)
        return fail(outcome, "on inputs whose product is exact, %s", error_text());
    return outcome;
}
