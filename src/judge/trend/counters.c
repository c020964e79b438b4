#include "judge/trend/counters.h"

#include "judge/node/health/rules.h"
#include "judge/thresholds.h"

#include <math.h>

#define REMEDY_WEAR "run gemmbench memtest on it, and ask the vendor about a return if this goes on"

const counter_text *counter_describe(counter_kind which) {
    static const counter_text texts[] = {
        [COUNTER_CORRECTED] = {KEY_ECC_CORRECTED, "ecc", "corrected ECC errors", REMEDY_WEAR},
        [COUNTER_UNCORRECTED] = {KEY_ECC_UNCORRECTED, "ecc", "uncorrected ECC errors",
                                 REMEDY_RESET},
        [COUNTER_ROWS] = {KEY_REMAPPED_ROWS, "remap", "remapped rows", REMEDY_WEAR},
        [COUNTER_PAGES] = {KEY_RETIRED_PAGES, "retired_pages", "retired pages", REMEDY_WEAR},
    };
    return &texts[which];
}

double counter_reading(const trend_visit *visit, counter_kind which) {
    return isnan(visit->after[which]) ? visit->before[which] : visit->after[which];
}

/* Returns what a reading adds to the count, and moves *level to it. Errors are counted from zero
 * whenever the driver is loaded. Rows and pages are counted for the card's life. */
static double advance(double *level, double reading, counter_kind which) {
    if (!(reading >= 0))
        return 0;
    bool restarts = which == COUNTER_CORRECTED || which == COUNTER_UNCORRECTED;
    double added = reading >= *level              ? reading - *level
                   : restarts && reading < *level ? reading
                                                  : 0;
    *level = restarts ? reading : fmax(*level, reading);
    return added;
}

growth counter_growth(const trend_device *device, counter_kind which) {
    growth found = {0};
    double level = NAN, latest = 0;
    size_t rises = 0;
    for (const trend_visit *visit = device->visits; visit <= device->last; visit++)
        latest = isnan(counter_reading(visit, which)) ? latest : visit->started;
    for (const trend_visit *visit = device->visits; visit <= device->last; visit++) {
        double added = advance(&level, visit->before[which], which);
        added += advance(&level, visit->after[which], which);
        if (added > 0 && latest - visit->started <= TREND_RECENT_SECONDS) {
            found.since = rises++ ? found.since : visit->started;
            found.amount += added;
        }
    }
    found.is_found = which != COUNTER_CORRECTED
                         ? rises > 0
                         : found.amount >= TREND_LEAST_CORRECTED_AT_ONCE ||
                               (rises > 1 && found.amount >= TREND_LEAST_CORRECTED);
    return found;
}
