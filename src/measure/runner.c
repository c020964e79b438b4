#include "measure/runner.h"

#include "measure/trial.h"
#include "thread/lock.h"

#include <stdlib.h>
#include <string.h>

/* Cases that are measured at once. */
typedef struct group {
    size_t size;
    trial_link *links;
    worker **workers; /* NULL where the case has ended */
    result **results; /* the newest that each has published */
    bool abandoned;   /* a thread may still use the links */
} group;

static void take_published(group *self, size_t index) {
    trial_link *link = &self->links[index];
    lock_take(&link->lock);
    result *fresh = link->published;
    link->published = NULL;
    lock_drop(&link->lock);
    if (fresh) {
        result_destroy(self->results[index]);
        self->results[index] = fresh;
    }
}

/* With `cut_short`, the case did not end by itself, for the reason in error_text(). */
static void end_case(group *self, size_t index, bool cut_short) {
    take_published(self, index);
    result *ended = self->results[index];
    if (cut_short && ended->status != RESULT_WRONG)
        result_reject(ended, RESULT_ERROR, error_text());
    self->workers[index] = NULL;
    self->links[index].excused = true;
}

static void start_case(group *self, size_t index) {
    trial_link *link = &self->links[index];
    const device *target = link->spec->device;
    status outcome = watchdog_check();
    if (outcome != STATUS_OK)
        error_set("not started: %s", error_text());
    else if (target->fault)
        outcome = fail(STATUS_FAILED, "not started: %s", target->fault);
    else
        outcome = worker_start(target->id, trial_run, link, &self->workers[index]);
    if (outcome != STATUS_OK)
        end_case(self, index, true);
}

static group group_start(bench_case *const *cases, size_t size) {
    group self = {
        .size = size,
        .links = xcalloc(size, sizeof *self.links),
        .workers = xcalloc(size, sizeof *self.workers),
        .results = xcalloc(size, sizeof *self.results),
    };
    for (size_t i = 0; i < size; i++) {
        trial_link *link = &self.links[i];
        link->spec = cases[i];
        link->group = self.links;
        link->group_size = size;
        self.results[i] = trial_blank_result(cases[i]);
        require_zero(pthread_mutex_init(&link->lock, NULL), "pthread_mutex_init");
    }
    for (size_t i = 0; i < size; i++)
        start_case(&self, i);
    return self;
}

/* Whether any case is still running. */
static bool group_poll(group *self) {
    bool running = false;
    for (size_t i = 0; i < self->size; i++) {
        status outcome;
        bool abandoned;
        if (!self->workers[i])
            continue;
        if (!worker_poll(self->workers[i], &outcome, &abandoned)) {
            self->links[i].excused = worker_is_stalled(self->workers[i]);
            running = true;
            continue;
        }
        device *target = self->links[i].spec->device;
        if (abandoned && !target->fault)
            target->fault = xstrdup(error_text());
        self->abandoned = self->abandoned || abandoned;
        end_case(self, i, abandoned);
    }
    return running;
}

static void group_show(group *self, runner_observer *observer, void *context, size_t done,
                       size_t total) {
    case_view *views = xcalloc(self->size, sizeof *views);
    step_text *texts = xcalloc(2 * self->size, sizeof *texts);
    for (size_t i = 0; i < self->size; i++) {
        trial_link *link = &self->links[i];
        if (self->workers[i]) {
            texts[2 * i] = worker_step(self->workers[i]);
            take_published(self, i);
        }
        lock_take(&link->lock);
        texts[2 * i + 1] = link->status_line;
        lock_drop(&link->lock);
        views[i] = (case_view){
            .so_far = self->results[i],
            .step = texts[2 * i].text,
            .status_line = texts[2 * i + 1].text,
            .fraction = self->workers[i] ? link->fraction : 1,
        };
    }
    observer(context, done, total, views, self->size);
    free(texts);
    free(views);
}

static void report_wrong(run *record, const result *wrong) {
    const char *type = props_text(wrong->params, KEY_DTYPE);
    finding *found =
        run_add_finding(record, VERDICT_WRONG, "wrong", wrong->device, "%s%s%s: %s",
                        type ? type : "", type ? " " : "", wrong->benchmark, wrong->reason);
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(wrong->details, KEY_CULPRIT), key, value) {
        if (strcmp(key, KEY_HOST) == 0)
            xreplace(&found->host, json_string_value(value));
        else if (strcmp(key, KEY_DEVICE) == 0)
            xreplace(&found->device, json_string_value(value));
        else
            props_set(found->details, key, json_deep_copy(value));
    }
}

static void group_finish(group *self, run *record) {
    for (size_t i = 0; i < self->size; i++) {
        run_add_result(record, self->results[i]);
        if (self->results[i]->status == RESULT_WRONG)
            report_wrong(record, self->results[i]);
    }
    free(self->results);
    free(self->workers);
    if (self->abandoned)
        return;
    for (size_t i = 0; i < self->size; i++)
        require_zero(pthread_mutex_destroy(&self->links[i].lock), "pthread_mutex_destroy");
    free(self->links);
}

void runner_measure(const plan *cases, run *record, runner_observer *observer, void *context) {
    for (size_t first = 0, end; first < cases->count; first = end) {
        for (end = first + 1; end < cases->count && cases->cases[end]->joins_previous;)
            end++;
        group together = group_start(cases->cases + first, end - first);
        while (group_poll(&together)) {
            if (observer)
                group_show(&together, observer, context, first, cases->count);
            watchdog_pause();
        }
        group_finish(&together, record);
    }
}
