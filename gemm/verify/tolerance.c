#include "gemm/verify/tolerance.h"

#include <math.h>

#define F64_ROUNDING 0x1p-53

/* Rounding errors of a sum of K products walk at random: their root mean square is about
 * 0.3 * rounding * sqrt(K) * norm, and the chance of passing 8 such units is below 1e-12. */
#define WALK 8.0
/* A truncating adder also drifts towards zero, by up to one last place a step. */
#define DRIFT 4.0
/* No partial sum strays further than this many norms. */
#define PARTIAL_SUM 6.0

static const struct {
    int bits;    /* of a sum that survive an addition; 0 for the type's own */
    double step; /* products added between truncations; 0 if it rounds */
} adders[] = {
    [ACCUMULATOR_ROUNDED] = {0, 0},
    [ACCUMULATOR_TENSOR] = {23, 4},
    [ACCUMULATOR_TENSOR_FP8] = {13, 32},
};

tolerance tolerance_of(const gemm_problem *problem, accumulator sums, int partials) {
    if (problem->init == INIT_EXACT || problem->init == INIT_ZEROS || problem->type == DTYPE_I8)
        return (tolerance){.exact = true};
    int bits = adders[sums].bits ? adders[sums].bits : problem->type == DTYPE_F64 ? 53 : 24;
    double k = (double)problem->k_count, rounding = ldexp(1, -bits);
    double roundings = partials > 1 ? 2.0 * partials : 0; /* of each part, and of each addition */
    tolerance self = {.relative = ldexp(1, -dtype_precision(problem->out_type))};
    if (problem->out_type == DTYPE_F16)
        self.absolute = 0x1p-24 * (1 + roundings); /* its smallest number */

    if (problem->init == INIT_CONSTANT) {
        /* Equal products: errors add up instead of cancelling, but there are none while the count
         * fits the adder. The sum is sqrt(K) norms. */
        self.spread = sqrt(k) * ((k * rounding > 1 ? k * rounding : 0) + roundings * self.relative);
        self.checksum_factor = 8;
        return self;
    }
    self.spread = WALK * sqrt(k) * (rounding + F64_ROUNDING) + /* the reference rounds too */
                  PARTIAL_SUM * sqrt(roundings) * self.relative;
    if (adders[sums].step > 0)
        self.spread += DRIFT * rounding * k / adders[sums].step;
    self.checksum_factor = 4;
    return self;
}

double tolerance_of_element(const tolerance *self, double value, double energy) {
    return self->relative * fabs(value) + self->spread * sqrt(energy) + self->absolute;
}

double tolerance_of_checksum(const tolerance *self, double squares, double energy, size_t count) {
    double root = sqrt((double)count);
    double spread = self->spread + WALK * root * F64_ROUNDING; /* the checksum's own additions */
    return self->checksum_factor *
           (self->relative * sqrt(squares) + spread * sqrt(energy) + self->absolute * root);
}
