#include "judge/node/expectation.h"

#include "judge/thresholds.h"

#include <stdarg.h>
#include <stdio.h>

expectation expectation_make(double rate, double warn, double fail, const char *format, ...) {
    expectation self = {
        .rate = rate, .warn_below = rate * warn, .fail_below = rate * fail, .clock_mhz = NAN};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self.basis, sizeof self.basis, format, arguments);
    va_end(arguments);
    return self;
}

verdict expectation_verdict(const expectation *self, double rate) {
    return rate < self->fail_below   ? VERDICT_FAIL
           : rate < self->warn_below ? VERDICT_WARN
                                     : VERDICT_PASS;
}

double expectation_measured(const expectation *self, const result *measured) {
    return self->is_of_all_reduce ? result_metric(measured, KEY_BUS_BANDWIDTH)
                                  : result_speed(measured);
}

verdict expectation_judge(const expectation *self, const result *measured) {
    return expectation_verdict(self, expectation_measured(self, measured));
}

const char *expectation_unit(const expectation *self, const result *measured) {
    return self->is_of_all_reduce ? UNIT_GBS : measured->unit;
}

int64_t expectation_cpu_size(int64_t threads) {
    int64_t size = CPU_TILE;
    while (size / CPU_TILE * (size / CPU_TILE) < threads)
        size *= 2;
    return size;
}
