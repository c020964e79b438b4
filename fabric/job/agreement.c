#include "fabric/job/agreement.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "fabric/job/blame.h"
#include "fabric/job/job.h"
#include "record/verdict.h"
#include "thread/stop.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* If rank 0 is lost, rank 1 prints the reason. The other ranks wait this long before they exit,
 * because the launcher kills the whole job as soon as one of them does. */
#define RANK_1_REPORT_SECONDS 2.0
#define HEAD_START_SECONDS 1.0

static bool join_was_tried;

bool agreement_is_silent(void) {
    return launcher_detect().rank != 0;
}

static int leave_job(const measure_context *context, int exit_code) {
    job_exit end = heartbeat_finish(exit_code);
    if (end.clean)
        return end.exit_code;
    if (end.exit_code < 0) {
        const rank_status_alarm *alarm = rank_status_raised(job_rank_status());
        if (job_rank() == 1 && alarm)
            context->observer.notify("%s; %s has not reported", alarm->reason,
                                     rank_status_name(job_rank_status(), 0).text);
        else
            clock_sleep(RANK_1_REPORT_SECONDS);
    } else if (end.exit_code == 0 && job_rank() == 0) {
        const rank_status_alarm *alarm = rank_status_raised(job_rank_status());
        context->observer.notify("the job did not end cleanly: %s",
                                 alarm ? alarm->reason : "MPI_Finalize failed or hung");
    }
    int incomplete = stop_signal() ? 128 + stop_signal() : verdict_exit_code(VERDICT_INCOMPLETE);
    _exit(end.exit_code > 0 ? end.exit_code : incomplete); /* MPI's threads are still running */
}

int agreement_leave(const measure_context *context, int exit_code) {
    if (job_rank_status())
        return leave_job(context, exit_code);
    /* MPI did not start, so the other ranks cannot hear from rank 0. They wait a moment, so that it
     * can print the error before the launcher kills the job. */
    if (join_was_tried && agreement_is_silent())
        clock_sleep(HEAD_START_SECONDS);
    return exit_code;
}

status agreement_join(void) {
    launcher launched = launcher_detect();
    if (!launched.variable)
        return STATUS_OK;
    /* mpirun gives each rank a terminal even when its own output goes to a file. setenv is safe
     * here, because no other thread has started yet. */
    require_zero(setenv("NO_COLOR", "1", 1), "setenv");
    /* A lone rank has all its GPUs, and needs no MPI. */
    if (launched.size == 1 && launched.rank == 0)
        return STATUS_OK;
    join_was_tried = true;
    return job_join(&launched);
}

status agreement_exchange(worker_job *job, void *argument) {
    status outcome = watchdog_call("the job", "waiting for the other ranks", job, argument);
    return outcome == STATUS_STOPPED && rank_status_raised(job_rank_status())
               ? rank_status_check(job_rank_status())
               : outcome;
}

static status agree_on(void *argument) {
    return job_agree(status_kept(argument));
}

status agreement_reach(status own) {
    static status_keeper kept;
    if (!job_rank_status())
        return own;
    kept.first = STATUS_OK;
    status_keep(&kept, own);
    return agreement_exchange(agree_on, &kept);
}

static json_t *terms_of(const json_t *options) {
    json_t *terms = json_object();
    props_set_text(terms, KEY_VERSION, GEMMBENCH_VERSION);
    props_set_text(terms, KEY_NAME, rank_status_name(job_rank_status(), job_rank()).text);
    props_set(terms, "options", json_deep_copy(options));
    return terms;
}

/* Returns an option of `one` that `other` lacks or gives another value, or NULL. */
static const char *first_difference(json_t *one, const json_t *other) {
    const char *name;
    json_t *values;
    json_object_foreach (one, name, values) {
        if (!json_equal(values, json_object_get(other, name)))
            return name;
    }
    return NULL;
}

static status terms_compare(const json_t *first, const json_t *other) {
    const char *names[] = {props_text(first, KEY_NAME), props_text(other, KEY_NAME)};
    if (!props_is(other, KEY_VERSION, props_text(first, KEY_VERSION)))
        return fail(STATUS_USAGE, "the ranks disagree on the version: %s runs %s and %s runs %s",
                    names[0], props_text(first, KEY_VERSION), names[1],
                    props_text(other, KEY_VERSION));
    json_t *sets[] = {json_object_get(first, "options"), json_object_get(other, "options")};
    const char *option = first_difference(sets[0], sets[1]);
    if (!option)
        option = first_difference(sets[1], sets[0]);
    if (!option)
        return STATUS_OK;
    return fail(STATUS_USAGE, "the ranks disagree on the options: %s and %s differ in %s%s",
                names[0], names[1], option[1] ? "--" : "-", option);
}

static status compare_terms(void *argument) {
    json_t *all = NULL;
    status outcome = job_gather(argument, &all);
    for (size_t rank = 1; outcome == STATUS_OK && rank < json_array_size(all); rank++)
        outcome = terms_compare(json_array_get(all, 0), json_array_get(all, rank));
    json_decref(all);
    return outcome;
}

status agreement_compare(const json_t *options) {
    return job_rank_status() ? agreement_exchange(compare_terms, terms_of(options)) : STATUS_OK;
}

status agreement_select_devices(measure_context *context, const char *what) {
    status outcome = measure_select_devices(context);
    for (size_t i = 1; outcome == STATUS_OK && i < context->devices.count; i++)
        if (context->devices.items[i]->kind != context->devices.items[0]->kind)
            outcome =
                fail(STATUS_USAGE,
                     "%s run on the CPU or on GPUs, not on both; choose -b cpu or -b gpu", what);
    return agreement_reach(outcome);
}

typedef struct placing {
    const device_list *visible;
    placement placed;
} placing;

static status place(void *argument) {
    placing *self = argument;
    return placement_in_job(self->visible, &self->placed);
}

status agreement_place(const device_list *visible, placement *placed) {
    static placing job;
    job.visible = visible;
    status outcome = agreement_exchange(place, &job);
    if (outcome == STATUS_OK)
        *placed = job.placed;
    return outcome;
}

void agreement_check_case(const result *ended) {
    rank_status *ranks = job_rank_status();
    bool was_entered = !isnan(ended->work) && !watchdog_abandoned();
    if (ranks && ended->status == RESULT_ERROR && !was_entered &&
        rank_status_review(ranks) == STATUS_OK)
        rank_status_raise(ranks, job_rank(), "%s: %s", rank_status_name(ranks, job_rank()).text,
                          ended->reason);
}

static bool run_has_reason(const run *record, const char *reason) {
    for (size_t i = 0; i < record->result_count; i++)
        if (record->results[i]->reason && strcmp(record->results[i]->reason, reason) == 0)
            return true;
    return false;
}

status agreement_conclude(const measure_context *context, status outcome) {
    if (!job_rank_status())
        return outcome;
    if (agreement_is_silent())
        return STATUS_OK;
    if (placement_job_hosts())
        props_set(context->record->details, KEY_JOB_HOSTS, json_deep_copy(placement_job_hosts()));
    const rank_status_alarm *alarm = rank_status_raised(job_rank_status());
    json_t *blamed = blame_of_alarm(job_rank_status());
    if (!blamed)
        return outcome == STATUS_OK && alarm && !run_has_reason(context->record, alarm->reason)
                   ? rank_status_check(job_rank_status())
                   : outcome;
    blame_add_finding(context->record, blamed);
    json_decref(blamed);
    if (!run_has_reason(context->record, alarm->reason))
        context->observer.notify("%s", alarm->reason);
    return outcome == STATUS_STOPPED ? STATUS_OK : outcome;
}
