#include "measure/runner.h"

#include "measure/trial.h"
#include "thread/lock.h"
#include "thread/stop.h"

#include <stdlib.h>

/* Cases that are measured at once. */
typedef struct group {
    size_t size;
    trial_link *links;
    worker **workers; /* NULL where the case has ended */
    result **results; /* the newest that each has published */
    bool abandoned;   /* a thread may still use the links */
    runner_observer *observer;
    void *observer_context;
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
    self->links[index].excused = true;
}

/* Gives the reason for an error that was not the case's own. */
static void note_cut(result *ended, const char *unless_stopped) {
    if (ended->status == RESULT_ERROR)
        props_set_text(ended->details, KEY_CUT_SHORT,
                       stop_reason() ? CUT_SHORT_STOPPED : unless_stopped);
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
    if (outcome == STATUS_OK)
        return;
    end_case(self, index, true);
    note_cut(self->results[index], CUT_SHORT_NOT_STARTED);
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

static void case_ended(void *context, size_t index, status outcome, bool abandoned) {
    group *self = context;
    device *target = self->links[index].spec->device;
    if (abandoned && !target->fault)
        target->fault = xstrdup(error_text());
    self->abandoned = self->abandoned || abandoned;
    end_case(self, index, abandoned);
    if (outcome == STATUS_STOPPED)
        note_cut(self->results[index], CUT_SHORT_HUNG);
}

static void group_show(group *self) {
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
            .has_ended = !self->workers[i],
        };
    }
    self->observer(self->observer_context, views, self->size);
    free(texts);
    free(views);
}

static void group_attend(void *context) {
    group *self = context;
    for (size_t i = 0; i < self->size; i++)
        if (self->workers[i])
            self->links[i].excused = worker_is_stalled(self->workers[i]);
    if (self->observer)
        group_show(self);
}

static result **group_finish(group *self) {
    free(self->workers);
    if (self->abandoned)
        return self->results;
    for (size_t i = 0; i < self->size; i++)
        require_zero(pthread_mutex_destroy(&self->links[i].lock), "pthread_mutex_destroy");
    free(self->links);
    return self->results;
}

result **runner_measure(case_group cases, runner_observer *observer, void *context) {
    group running = group_start(cases.cases, cases.count);
    running.observer = observer;
    running.observer_context = context;
    supervisor by = {.context = &running, .ended = case_ended, .before_sleep = group_attend};
    workers_supervise(running.workers, running.size, &by);
    return group_finish(&running);
}
