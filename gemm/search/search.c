#include "gemm/search/search.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "cli/output/progress.h"
#include "cli/search_command.h"
#include "gemm/search/device_search.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>

/* Searches that probe at the same time, one on each device. */
typedef struct heat {
    session *session;
    device_search *searches;
    size_t count;
    double start, end;
    double slowest_step; /* seconds; the first, which loads the libraries, is left out */
} heat;

status search_check_options(const options *given) {
    static const char *const decided[] = {"size", "m", "n", "k", "shapes", "algorithm"};
    status outcome = STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(decided) && outcome == STATUS_OK; i++)
        outcome = options_exclusive(given, "search", decided[i]);
    return outcome;
}

/* The latest time at which a probe may start. */
static double heat_last_start(const heat *self) {
    double step = self->slowest_step, final = 0;
    for (size_t i = 0; i < self->count; i++) {
        step = fmax(step, device_search_probe_seconds(&self->searches[i]));
        final = fmax(final, device_search_final_seconds(&self->searches[i]));
    }
    const options *given = self->session->options;
    if (options_given(given, "min-time-ms"))
        final += options_real(given, "min-time-ms") / 1000;
    return self->end - final - step;
}

/* The bar shows the search's time, not the probe's. */
static void heat_observe(void *context, size_t done, size_t total, const case_view *views,
                         size_t count) {
    (void)done, (void)total;
    const heat *self = context;
    case_view *shown = xcalloc(count, sizeof *shown);
    for (size_t i = 0; i < count; i++) {
        shown[i] = views[i];
        shown[i].step = "searching";
        shown[i].fraction = fmin(1, (clock_now() - self->start) / (self->end - self->start));
    }
    progress_draw(0, count, shown, count);
    free(shown);
}

/* A probe that goes wrong ends its search, and is reported as any gemm case would be. */
static void report_failures(run *record, const run *probed) {
    for (size_t i = 0; i < probed->result_count; i++) {
        const result *probe = probed->results[i];
        if (probe->status == RESULT_ERROR || probe->status == RESULT_WRONG)
            run_add_result(record, result_copy(probe));
    }
    for (size_t i = 0; i < probed->finding_count; i++) {
        const finding *found = probed->findings[i];
        run_add_finding(record, found->verdict, found->kind, found->device, "%s", found->message);
    }
}

/* One probe for each search that has not decided; false if there was none. */
static bool heat_step(heat *self, double progress) {
    plan probes = {0};
    for (size_t i = 0; i < self->count; i++) {
        bench_case *added = device_search_add_probe(&self->searches[i], progress, &probes);
        if (added)
            added->joins_previous = probes.count > 1;
    }
    bool probing = probes.count > 0;
    run *probed = run_create();
    runner_measure(&probes, probed, heat_observe, self);
    for (size_t i = 0, taken = 0; i < self->count; i++)
        if (!self->searches[i].decided)
            device_search_learn(&self->searches[i], probed->results[taken++]);
    report_failures(self->session->record, probed);
    run_destroy(probed);
    if (!watchdog_abandoned())
        plan_clear(&probes);
    return probing;
}

static void heat_probe(heat *self) {
    bool probing = heat_step(self, 0);
    double first = clock_now(), now = first;
    while (probing && now < heat_last_start(self)) {
        probing = heat_step(self, (now - first) / (heat_last_start(self) - first));
        self->slowest_step = fmax(self->slowest_step, clock_now() - now);
        now = clock_now();
    }
    progress_erase();
}

/* So that a figure labelled burst is one, after all that load. */
static void rest_for(double seconds) {
    double end = clock_now() + seconds;
    while (clock_now() < end && watchdog_check() == STATUS_OK)
        clock_sleep(fmin(0.05, seconds));
}

static void describe_winner(result *measured, const device_search *searched, const char *command) {
    if (measured->status != RESULT_OK)
        return;
    json_t *summary = json_object();
    props_set_int(summary, KEY_SHAPES, (int64_t)search_shapes_tried(searched->strategy));
    props_set_int(summary, "probes", searched->probes);
    props_set_real(summary, "rest_seconds", device_search_rest_seconds(searched));
    props_set_text(summary, KEY_COMMAND, command);
    props_set(measured->details, "search", summary);
    result_label(measured, "winner of a search, measured afresh");
    say("the best of %zu shapes on %s; to repeat it: %s", search_shapes_tried(searched->strategy),
        measured->device, command);
}

static status heat_measure_winners(heat *self) {
    plan winners = {0};
    char **commands = xcalloc(self->count, sizeof *commands);
    double rest = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (self->searches[i].failed)
            continue;
        bench_case *added = device_search_add_winner(&self->searches[i], &winners);
        added->joins_previous = winners.count > 1;
        commands[i] = search_command_for(added, self->session->options);
        if (self->searches[i].verify_seconds_an_element > 0)
            rest = fmax(rest, device_search_rest_seconds(&self->searches[i]));
    }
    rest_for(rest);
    run *record = self->session->record;
    size_t next = record->result_count;
    status outcome = session_measure(self->session, &winners);
    for (size_t i = 0; i < self->count; i++) {
        if (commands[i] && outcome == STATUS_OK)
            describe_winner(record->results[next++], &self->searches[i], commands[i]);
        free(commands[i]);
    }
    free(commands);
    return outcome;
}

/* A dry run lists the shape that each search would start from. */
static void heat_choose_starts(heat *self) {
    plan unused = {0};
    for (size_t i = 0; i < self->count; i++)
        device_search_add_probe(&self->searches[i], 0, &unused);
    plan_clear(&unused);
}

static status heat_run(session *owner, bench_case *const *cases, size_t count, double seconds) {
    heat self = {owner, xcalloc(count, sizeof *self.searches), count, .start = clock_now()};
    self.end = self.start + seconds;
    for (size_t i = 0; i < count; i++)
        self.searches[i] = device_search_of(cases[i], seconds);
    if (owner->dry_run)
        heat_choose_starts(&self);
    else
        heat_probe(&self);
    status outcome = heat_measure_winners(&self);
    for (size_t i = 0; i < count; i++)
        device_search_clear(&self.searches[i]);
    free(self.searches);
    return outcome;
}

status search_measure(session *self, const plan *cases, double end) {
    end = fmin(end, clock_now() + 0.9 * watchdog_remaining());
    size_t heats = 0;
    for (size_t i = 0; i < cases->count; i++)
        heats += !cases->cases[i]->joins_previous;
    status outcome = STATUS_OK;
    for (size_t first = 0, last; first < cases->count && outcome == STATUS_OK; first = last) {
        for (last = first + 1; last < cases->count && cases->cases[last]->joins_previous;)
            last++;
        double share = fmax(1e-3, (end - clock_now()) / (double)heats--);
        outcome = heat_run(self, cases->cases + first, last - first, share);
    }
    return outcome;
}
