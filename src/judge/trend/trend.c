#include "judge/trend/trend.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/fleet/reading.h"
#include "judge/trend/counters.h"
#include "judge/trend/findings.h"
#include "judge/trend/losses.h"
#include "judge/trend/tables.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

static trend_device device_of(const trend_visit *visits, size_t count) {
    trend_device made = {.visits = visits, .count = count, .last = visits + count - 1};
    for (const trend_visit *visit = visits; visit <= made.last; visit++) {
        made.fault_count += visit->fault != NULL;
        if (visit->fault && (!made.worst || visit->verdict >= made.worst->verdict))
            made.worst = visit;
    }
    for (counter_kind which = 0; which < COUNTER_COUNT; which++)
        made.growths[which] = counter_growth(&made, which);
    return made;
}

static void gather_devices(trend *self, const history *runs) {
    for (size_t first = 0, end = 0; first < runs->visit_count; first = end) {
        while (end < runs->visit_count &&
               runs->visits[end].identity == runs->visits[first].identity)
            end++;
        self->devices = xgrow(self->devices, self->device_count, sizeof *self->devices);
        self->devices[self->device_count++] = device_of(runs->visits + first, end - first);
    }
}

static bool was_ever_called(const trend_device *self, const char *name) {
    for (const trend_visit *visit = self->visits; visit <= self->last; visit++) {
        const char *const names[] = {visit->host, visit->id, visit->identity, visit->serial};
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (names[i] && strcasecmp(names[i], name) == 0)
                return true;
    }
    return false;
}

/* The others are dropped only after judging, since they are the reference for those that stay. */
static status keep_chosen(trend *self, const json_t *only) {
    char *names = list_join(only, ","), *name;
    if (!names)
        return STATUS_OK;
    bool *is_chosen = xcalloc(self->device_count, sizeof *is_chosen);
    status outcome = STATUS_OK;
    for (int place = 0; outcome == STATUS_OK && (name = text_entry(names, place)); place++) {
        bool is_known = false;
        for (size_t i = 0; i < self->device_count; i++)
            if (was_ever_called(&self->devices[i], name))
                is_known = is_chosen[i] = true;
        if (!is_known)
            outcome = fail(STATUS_USAGE,
                           "--only %s: no dated run has that host, device, UUID or serial", name);
        free(name);
    }
    size_t kept = 0;
    for (size_t i = 0; i < self->device_count; i++)
        if (is_chosen[i])
            self->devices[kept++] = self->devices[i];
    self->device_count = kept;
    free(is_chosen);
    free(names);
    return outcome;
}

static int worst_first(const void *left, const void *right) {
    const trend_device *pair[] = {left, right};
    double ranks[2][7];
    for (size_t i = 0; i < 2; i++) {
        const trend_device *each = pair[i];
        double *rank = ranks[i];
        *rank++ = device_is_worse(each);
        *rank++ = each->worst ? each->worst->verdict : VERDICT_PASS;
        *rank++ = each->losses[QUANTITY_RATE].fit.loss;
        *rank++ = each->growths[COUNTER_ROWS].amount + each->growths[COUNTER_PAGES].amount;
        *rank++ = each->losses[QUANTITY_HEAT].fit.loss;
        *rank++ = each->is_last_low;
        *rank = each->is_judged;
    }
    int order = 0;
    for (size_t i = 0; !order && i < COUNT_OF(ranks[0]); i++)
        order = number_order(ranks[1][i], ranks[0][i]);
    const trend_visit *one = pair[0]->last, *other = pair[1]->last;
    if (!order)
        order = trend_name_order(one->host, other->host);
    if (!order)
        order = trend_name_order(one->id, other->id);
    return order ? order : trend_name_order(one->identity, other->identity);
}

static status judge(history *runs, const json_t *only, run *record) {
    trend found = {0};
    trend_history_finish(runs);
    gather_devices(&found, runs);
    losses_find(&found);
    status outcome = keep_chosen(&found, only);
    if (outcome == STATUS_OK) {
        if (found.device_count)
            qsort(found.devices, found.device_count, sizeof *found.devices, worst_first);
        trend_report(&found, runs, record);
        trend_tabulate(&found, runs, record);
        record->summary = trend_summary(&found, record);
    }
    free(found.shared);
    free(found.devices);
    return outcome;
}

status trend_follow(const measure_context *context, const trend_request *asked) {
    path_list files = {0};
    history *runs = trend_history_create();
    status outcome = path_list_expand(&files, asked->paths);
    if (outcome == STATUS_OK)
        outcome = reading_visit(context, &files, trend_history_add, runs);
    if (outcome == STATUS_OK)
        outcome = judge(runs, asked->only, context->record);
    trend_history_destroy(runs);
    path_list_clear(&files);
    return outcome;
}
