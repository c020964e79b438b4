#include "cli/session.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output/outputs.h"
#include "cli/output/progress.h"
#include "device/cpu/cpu.h"
#include "gemm/engines/engine.h"
#include "judge/node/algorithm.h"
#include "measure/trial.h"
#include "record/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REFRESH_SECONDS 4.0

void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xformat_list(format, arguments);
    va_end(arguments);
    char *safe = text_printable(text);
    progress_erase();
    fprintf(stderr, "gemmbench: %s\n", safe);
    free(safe);
    free(text);
}

typedef struct selection {
    json_t *names;
    device_list devices;
} selection;

static status select_devices(void *argument) {
    selection *job = argument;
    status outcome = inventory_select(job->names, &job->devices);
    for (size_t i = 0; outcome == STATUS_OK && i < job->devices.count; i++) {
        device *each = job->devices.items[i];
        watchdog_step("identifying %s", each->id);
        vendors[each->vendor].ops->identify(each);
    }
    return outcome;
}

void session_list_device(session *self, const device *listed) {
    if (!run_device(self->record, listed->id))
        list_add(self->record->devices, device_describe(listed));
}

status session_select_named(session *self, const json_t *names) {
    selection *job = xcalloc(1, sizeof *job);
    job->names = json_deep_copy(names);
    double started = clock_now();
    status outcome = watchdog_call("the driver", "starting", select_devices, job);
    if (!json_object_get(self->record->details, KEY_STARTUP_SECONDS))
        props_set_real(self->record->details, KEY_STARTUP_SECONDS, clock_now() - started);
    if (outcome == STATUS_STOPPED)
        return outcome; // NOLINT(clang-analyzer-unix.Malloc): the thread left behind keeps the job
    for (size_t i = 0; outcome == STATUS_OK && i < job->devices.count; i++) {
        device_list_add(&self->devices, job->devices.items[i]);
        session_list_device(self, job->devices.items[i]);
    }
    free(job->devices.items);
    json_decref(job->names);
    free(job);
    return outcome;
}

status session_select_devices(session *self) {
    json_t *names = shared_device_names(self->options);
    status outcome = session_select_named(self, names);
    json_decref(names);
    return outcome;
}

json_t *session_threads(session *self) {
    if (options_given(self->options, "threads"))
        return options_list(self->options, "threads");
    if (!self->default_threads)
        self->default_threads = json_pack("[i]", cpu_device()->units);
    return self->default_threads;
}

bool session_together(const session *self, bool by_default) {
    return options_given(self->options, "together") ||
           (by_default && !options_given(self->options, "alone"));
}

static void apply_sampling(const options *given, bench_case *spec) {
    sampling *rule = &spec->sampling;
    if (options_given(given, "warmup")) {
        rule->warmup = options_int(given, "warmup");
        /* The count replaces an ordinary warm-up, but not the load that makes a rate sustained. */
        if (rule->warmup_seconds <= spec->benchmark->sampling.warmup_seconds)
            rule->warmup_seconds = 0;
    }
    if (options_given(given, "min-iters"))
        rule->min_iters = options_int(given, "min-iters");
    if (options_given(given, "min-time-ms"))
        rule->min_seconds = fmax(options_real(given, "min-time-ms") / 1000,
                                 rule->is_duration ? rule->min_seconds : 0);
    if (options_given(given, "max-noise")) {
        rule->max_noise = options_real(given, "max-noise");
        rule->max_seconds = options_real(given, "max-time");
    }
    if (options_given(given, "iterations") &&
        !(rule->is_duration && options_given(given, "duration")))
        rule->iterations = options_int(given, "iterations");
    else if (options_given(given, "min-iters") || options_given(given, "min-time-ms") ||
             options_given(given, "max-noise"))
        rule->iterations = 0;
}

typedef struct watching {
    session *session;
    double last_saved;
    bool complained;
} watching;

/* The run with the cases in flight, as it would stand if the process died now. */
static status save_unfinished(const session *self, const case_view *views, size_t count) {
    run draft = *self->record;
    draft.results = xcalloc(draft.result_count + count, sizeof *draft.results);
    for (size_t i = 0; i < draft.result_count; i++)
        draft.results[i] = self->record->results[i];
    for (size_t i = 0; i < count; i++)
        draft.results[draft.result_count++] = (result *)views[i].so_far;
    draft.verdict = verdict_of(&draft, true);
    if (draft.verdict < VERDICT_INCOMPLETE)
        draft.verdict = VERDICT_INCOMPLETE;
    status outcome = outputs_save(self->outputs, &(const run *){&draft}, 1);
    free(draft.results);
    return outcome;
}

static void observe(void *context, size_t done, size_t total, const case_view *views,
                    size_t count) {
    watching *watch = context;
    if (watch->session->silent)
        return;
    if (!watch->session->summary_only)
        progress_draw(done, total, views, count);
    if (!watch->session->refresh || clock_now() - watch->last_saved < REFRESH_SECONDS)
        return;
    if (save_unfinished(watch->session, views, count) != STATUS_OK && !watch->complained) {
        say("warning: %s; the run goes on, and will try again", error_text());
        watch->complained = true;
    }
    watch->last_saved = clock_now(); /* however slow the disk, there is time to watch the workers */
}

static void list_only(session *self, const plan *cases) {
    for (size_t i = 0; i < cases->count; i++) {
        result *listed = trial_blank_result(cases->cases[i]);
        xreplace(&listed->engine, props_text(cases->cases[i]->settings, SETTING_ENGINE));
        result_reject(listed, RESULT_SKIPPED, "dry run");
        run_add_result(self->record, listed);
    }
}

status session_measure(session *self, plan *cases) {
    size_t count = cases->count;
    if (count > MAX_CASES) {
        plan_clear(cases);
        return fail(STATUS_USAGE, "the options multiply to more than 100,000 cases");
    }
    for (size_t i = 0; i < count; i++) {
        apply_sampling(self->options, cases->cases[i]);
        session_list_device(self, cases->cases[i]->device);
    }
    size_t first = self->record->result_count;
    if (self->dry_run)
        list_only(self, cases);
    else
        runner_measure(cases, self->record, observe, &(watching){self, -REFRESH_SECONDS, false});
    algorithm_judge(self->record, first);
    progress_erase();
    if (watchdog_abandoned())
        *cases = (plan){0};
    plan_clear(cases);
    return STATUS_OK;
}
