#include "gemm/search/search.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "gemm/search/device_search.h"
#include "gemm/search/repeat.h"
#include "judge/node/algorithm.h"
#include "measure/journal.h"
#include "thread/stop.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>

/* Of the time left before --deadline, so that the winners are measured before it passes. */
#define SHARE_OF_DEADLINE 0.9

/* The searches of one group's cases. They probe at the same time, each on its own device. */
typedef struct group_search {
    measure_context *context;
    device_search *searches;
    size_t count;
    double start, end;
    double slowest_step; /* in seconds, apart from the first probe, which loads the libraries */
} group_search;

/* The latest time at which a probe may start. */
static double last_probe_start(const group_search *self) {
    double step = self->slowest_step, final = 0;
    for (size_t i = 0; i < self->count; i++) {
        step = fmax(step, device_search_probe_seconds(&self->searches[i]));
        final = fmax(final, device_search_final_seconds(&self->searches[i]));
    }
    if (self->context->sampling.has_min_seconds)
        final += self->context->sampling.min_seconds;
    return self->end - final - step;
}

/* The bar shows how much of the search's time has passed, and not the probe's progress. */
static void show_search_progress(void *context, size_t done, size_t total, const case_view *views,
                                 size_t count) {
    (void)done, (void)total;
    const group_search *self = context;
    if (count == 0) /* the bar stays between one probe and the next */
        return;
    case_view *shown = xcalloc(count, sizeof *shown);
    for (size_t i = 0; i < count; i++) {
        shown[i] = views[i];
        shown[i].step = "searching";
        shown[i].fraction = fmin(1, (clock_now() - self->start) / (self->end - self->start));
    }
    const measure_observer *observer = &self->context->observer;
    if (observer->show_progress)
        observer->show_progress(observer->context, 0, count, shown, count);
    free(shown);
}

/* Measures one probe for each search that has not decided, and returns false if there was none. A
 * probe that fails ends its search, and is recorded as any gemm case would be. */
static bool probe_once(group_search *self, double progress) {
    plan probes = {0};
    for (size_t i = 0; i < self->count; i++)
        device_search_add_probe(&self->searches[i], progress, &probes);
    if (probes.count == 0)
        return false;
    plan_join(&probes, 0);
    /* The user's sampling options are for the winners only. */
    measure_context probing = {
        .record = self->context->record,
        .observer = {.show_progress = show_search_progress, .context = self}};
    result **results = measure_group(&probing, &probes, 0), **next = results;
    for (size_t i = 0; i < self->count; i++) {
        if (self->searches[i].decided)
            continue;
        result *probe = *next++;
        device_search_learn(&self->searches[i], probe);
        if (self->searches[i].failed)
            run_add_result(probing.record, probe);
        else
            result_destroy(probe);
    }
    free(results);
    plan_clear(&probes);
    return true;
}

static void probe_until_decided(group_search *self) {
    journal_open(self->context);
    bool probing = probe_once(self, 0);
    double first = clock_now(), now = first;
    while (probing && now < last_probe_start(self)) {
        probing = probe_once(self, (now - first) / (last_probe_start(self) - first));
        self->slowest_step = fmax(self->slowest_step, clock_now() - now);
        now = clock_now();
    }
    measure_end_progress(self->context);
}

static void describe_winner(const measure_context *context, const device_search *searched,
                            const bench_case *winner, result *measured) {
    if (measured->status != RESULT_OK)
        return;
    char *command = search_repeat_command(winner, &context->sampling);
    json_t *summary = json_object();
    props_set_int(summary, KEY_SHAPES, (int64_t)search_shapes_tried(searched->strategy));
    props_set_int(summary, "probes", searched->probes);
    props_set_real(summary, "rest_seconds", device_search_rest_seconds(searched));
    props_set_text(summary, KEY_COMMAND, command);
    props_set(measured->details, "search", summary);
    result_label(measured, "winner of a search, measured afresh");
    context->observer.notify("the best of %zu shapes on %s; to repeat it: %s",
                             search_shapes_tried(searched->strategy), measured->device, command);
    free(command);
}

static void measure_winners(group_search *self) {
    plan winners = {0};
    double rest = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (self->searches[i].failed)
            continue;
        device_search_add_winner(&self->searches[i], &winners);
        if (self->searches[i].verify_seconds_per_element > 0)
            rest = fmax(rest, device_search_rest_seconds(&self->searches[i]));
    }
    if (winners.count == 0)
        return;
    plan_join(&winners, 0);
    /* The probes have heated the devices, and a rate that is labelled burst needs a rested one. A
     * stop that ends the rest shows in the winners' results. */
    status_keep(&(status_keeper){0}, watchdog_rest(rest));
    result **results = measure_group(self->context, &winners, 0);
    algorithm_judge(self->context->record, results, winners.count);
    for (size_t i = 0, next = 0; i < self->count; i++) {
        if (self->searches[i].failed)
            continue;
        describe_winner(self->context, &self->searches[i], winners.cases[next], results[next]);
        run_add_result(self->context->record, results[next++]);
    }
    free(results);
    plan_clear(&winners);
}

/* A dry run lists the shape that each search would start from. */
static void choose_starting_shapes(group_search *self) {
    plan unused = {0};
    for (size_t i = 0; i < self->count; i++)
        device_search_add_probe(&self->searches[i], 0, &unused);
    plan_clear(&unused);
}

static void search_group(measure_context *context, case_group group, double seconds) {
    size_t count = group.count;
    group_search self = {context, xcalloc(count, sizeof *self.searches), count,
                         .start = clock_now()};
    self.end = self.start + seconds;
    for (size_t i = 0; i < count; i++)
        self.searches[i] = device_search_of(group.cases[i], seconds);
    if (context->dry_run)
        choose_starting_shapes(&self);
    else
        probe_until_decided(&self);
    measure_winners(&self);
    for (size_t i = 0; i < count; i++)
        device_search_clear(&self.searches[i]);
    free(self.searches);
}

void search_measure(measure_context *context, const plan *cases, double end) {
    end = fmin(end, clock_now() + SHARE_OF_DEADLINE * stop_seconds_left());
    for (size_t i = 0; i < cases->group_count; i++) {
        double share = fmax(1e-3, (end - clock_now()) / (double)(cases->group_count - i));
        search_group(context, plan_group(cases, i), share);
    }
}
