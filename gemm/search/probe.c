#include "gemm/search/probe.h"

#include "base/clock.h"
#include "gemm/benchmark.h"
#include "gemm/verify/second_opinion.h"

/* A hot GPU ranks shapes differently from a rested one, on which the winner is measured. */
static status probe_setup(trial *self) {
    status outcome = gemm_benchmark.setup(self);
    if (outcome == STATUS_OK)
        clock_sleep(props_real(self->spec->settings, SETTING_REST_SECONDS));
    return outcome;
}

static status probe_verify(trial *self) {
    self->unverified = !props_bool(self->spec->settings, SETTING_VERIFY);
    if (self->unverified)
        return STATUS_OK;
    workload *product = self->state;
    double started = clock_now();
    status outcome = workload_verify(product, product->operands.c);
    if (outcome == STATUS_OK)
        outcome = workload_verify_exact(product);
    props_set_real(self->result->details, KEY_VERIFY_SECONDS, clock_now() - started);
    return second_opinion(self, product, outcome);
}

const benchmark *search_probe_benchmark(void) {
    static benchmark probe;
    if (!probe.name) {
        probe = gemm_benchmark;
        probe.setup = probe_setup;
        probe.verify = probe_verify;
    }
    return &probe;
}
