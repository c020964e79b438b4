#include "judge/fleet/dates.h"

#include "base/clock.h"
#include "judge/thresholds.h"

#include <math.h>

double dates_credible_start(const run *record, double now) {
    double started = clock_parse(record->started);
    double latest = fmax(started, clock_parse(record->finished));
    return started >= EARLIEST_CREDIBLE_DATE && latest <= now + CLOCK_SKEW_SECONDS ? started : NAN;
}

double dates_now(void) {
    return clock_parse(clock_utc().text);
}
