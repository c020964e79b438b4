#include "gemm/verify/verify.h"

#include "base/sizes.h"
#include "gemm/verify/digest.h"
#include "gemm/verify/tolerance.h"

#include <math.h>

enum { MOST_THREADS = 16, WORTH_A_THREAD = 1 << 18 };

/* The lines of one side whose checksums are off. */
typedef struct misses {
    size_t count, first;
    double error, allowed; /* of the first */
} misses;

static misses compare_checksums(const tile *area, int side, const digest *wanted,
                                const digest *found, const tolerance *bound) {
    misses off = {0};
    for (size_t i = 0; i < area->count[side]; i++) {
        double error = fabs(found->sums[side][i] - wanted->sums[side][i]);
        double allowed = tolerance_of_checksum(bound, found->squares[side][i],
                                               wanted->squares[side][i], area->count[!side]);
        if (!(error <= allowed) && off.count++ == 0)
            off = (misses){1, area->first[side] + i, error, allowed};
    }
    return off;
}

static status compare_probes(const tile *area, const digest *wanted, const digest *found,
                             const tolerance *bound) {
    for (size_t i = 0; i < area->probe_count[ROWS]; i++)
        for (size_t j = 0; j < area->probe_count[COLUMNS]; j++) {
            double truth = wanted->probe[i][j], value = found->probe[i][j];
            double allowed = tolerance_of_element(bound, truth, wanted->probe_squares[i][j]);
            if (!(fabs(value - truth) <= allowed))
                return fail(STATUS_WRONG, "C[%zu][%zu] is %.10g, not %.10g (allowed error %.2g)",
                            area->first[ROWS] + area->probes[ROWS][i],
                            area->first[COLUMNS] + area->probes[COLUMNS][j], value, truth, allowed);
        }
    return STATUS_OK;
}

static status compare(const tile *area, const digest *wanted, const digest *found,
                      const tolerance *bound) {
    status outcome = compare_probes(area, wanted, found, bound);
    if (outcome != STATUS_OK)
        return outcome;
    misses rows = compare_checksums(area, ROWS, wanted, found, bound);
    misses columns = compare_checksums(area, COLUMNS, wanted, found, bound);
    if (rows.count == 1 && columns.count == 1)
        return fail(STATUS_WRONG,
                    "C[%zu][%zu] is wrong: its row's checksum is off by %.3g (allowed %.2g)",
                    rows.first, columns.first, rows.error, rows.allowed);
    if (rows.count + columns.count == 0)
        return STATUS_OK;
    const misses *shown = rows.count ? &rows : &columns;
    return fail(STATUS_WRONG,
                "the checksums of %zu rows and %zu columns of C are wrong; %s %zu is off by %.3g "
                "(allowed %.2g)",
                rows.count, columns.count, rows.count ? "row" : "column", shown->first,
                shown->error, shown->allowed);
}

static status verify_tile(const verify_request *request, thread_pool *helpers, size_t row,
                          size_t column) {
    const gemm_problem *problem = &request->problem;
    tolerance bound = tolerance_of(problem, request->accumulator, request->partials);
    tile area = tile_create(problem, row, column);
    int thread_count = pool_size(helpers);
    digest *found = digests_create(&area, thread_count),
           *wanted = digests_create(&area, thread_count);
    status outcome =
        digest_output(problem, &area, helpers, request->stream, request->c, bound.exact, found);
    if (outcome == STATUS_OK)
        outcome = digest_inputs(problem, &area, helpers, wanted);
    if (outcome == STATUS_OK)
        outcome = compare(&area, wanted, found, &bound);
    digests_destroy(wanted, thread_count);
    digests_destroy(found, thread_count);
    tile_destroy(&area);
    return outcome;
}

status verify_product(const verify_request *request) {
    const gemm_problem *problem = &request->problem;
    size_t elements = (problem->m + problem->n) * problem->k_count + problem->m * problem->n;
    size_t threads =
        size_min(size_min((size_t)request->threads, MOST_THREADS), elements / WORTH_A_THREAD);
    thread_pool *helpers = NULL;
    status outcome = request->stream->device->ops->wait(request->stream);
    if (outcome == STATUS_OK)
        outcome = pool_create((int)size_max(threads, 1), &helpers);
    for (size_t row = 0; outcome == STATUS_OK && row < problem->m; row += TILE_SIDE)
        for (size_t column = 0; outcome == STATUS_OK && column < problem->n; column += TILE_SIDE)
            outcome = verify_tile(request, helpers, row, column);
    pool_destroy(helpers);
    if (outcome == STATUS_WRONG && problem->init == INIT_EXACT)
        return fail(outcome, "on inputs whose product is exact, %s", error_text());
    return outcome;
}
