#include "judge/fleet/ages.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/stats.h"
#include "judge/fleet/machines.h"
#include "judge/node/summary.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

#define DAY_SECONDS 86400.0

static void report_date(const fleet *self, const fleet_run *dated, run *into) {
    double date = dated->finished > self->now ? dated->finished : clock_parse(dated->date);
    char *what = isnan(date) ? xstrdup("has no date that can be read")
                             : xformat("is dated %s, which is %s", clock_utc_of(date).text,
                                       date > self->now ? "in the future"
                                                        : "the date of a clock that was never set");
    finding *added = fleet_report(
        into, dated->host, NULL, VERDICT_WARN, "config",
        "%s %s. What it found counts, but it clears no fault, and no other run clears its own; "
        "set the host's clock, remove the file and run again",
        dated->file, what);
    summary_set_brief(added, "a run's date cannot be believed");
    props_set_text(added->details, KEY_CAUSE, date > self->now ? AGES_FUTURE_DATE : AGES_NO_DATE);
    props_set_text(added->details, KEY_FILE, dated->file);
    free(what);
}

/* Returns the date before which a run is far older than the rest, or NaN. */
static double far_older_than(const fleet *self) {
    double *dates = xcalloc(self->sighting_count, sizeof *dates);
    size_t count = 0;
    for (size_t i = 0; i < self->sighting_count; i++)
        if (!self->sightings[i].id && *self->sightings[i].started)
            dates[count++] = self->runs[self->sightings[i].run].started;
    stats_sort(dates, count);
    double recent = count ? dates[count - 1 - (count - 1) / RECENT_HOSTS_ONE_IN] : NAN;
    free(dates);
    return recent - FAR_OLDER_SECONDS;
}

static char *age_phrase(double seconds) {
    return seconds >= 2 * DAY_SECONDS ? xformat("%.0f days", floor(seconds / DAY_SECONDS))
           : seconds >= 7200          ? xformat("%.0f hours", floor(seconds / 3600))
           : seconds >= 120           ? xformat("%.0f minutes", floor(seconds / 60))
                                      : xformat("%.0f seconds", seconds);
}

static void report_old(const fleet *self, const fleet_place *newest, bool is_limit, run *into) {
    const fleet_run *saved = &self->runs[newest->run];
    char *age = age_phrase(self->now - saved->started);
    char *when =
        isnan(saved->started) ? xstrdup("has no credible date") : xformat("is %s old", age);
    finding *added = fleet_report(
        into, newest->host, newest->id, is_limit ? VERDICT_FAIL : VERDICT_WARN, "missing",
        "its newest run, in %s, %s, %s; run it again", saved->file, when,
        is_limit ? "so it does not meet --max-age" : "which is far older than the rest");
    summary_set_brief(added, "has no recent run: the newest %s", when);
    props_set_text(added->details, KEY_CAUSE, AGES_OLD_RUN);
    if (newest->id)
        props_set_text(added->details, KEY_IDENTITY, newest->identity);
    props_set_text(added->details, KEY_FILE, saved->file);
    free(when);
    free(age);
}

static bool is_old(const fleet *self, const fleet_place *newest, double oldest, bool is_limit) {
    double started = self->runs[newest->run].started;
    return isnan(started) ? is_limit : started < oldest;
}

void ages_report(const fleet *self, double max_age, run *into) {
    for (size_t i = 0; i < self->run_count; i++)
        if (isnan(self->runs[i].started))
            report_date(self, &self->runs[i], into);
    bool is_limit = !isnan(max_age);
    double oldest = is_limit ? self->now - max_age : far_older_than(self);
    for (size_t i = 0; i < self->sighting_count; i++) {
        const fleet_place *each = &self->sightings[i];
        /* The finding about a host stands for its GPUs too. */
        bool is_told = each->id && is_old(self, machines_find(self, each->host), oldest, is_limit);
        if (!is_told && is_old(self, each, oldest, is_limit))
            report_old(self, each, is_limit, into);
    }
}
