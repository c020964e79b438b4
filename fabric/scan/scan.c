#include "fabric/scan/scan.h"

#include "base/alloc.h"
#include "fabric/collective/collective.h"
#include "fabric/job/agreement.h"
#include "fabric/job/blame.h"
#include "fabric/job/job.h"
#include "fabric/scan/findings.h"
#include "fabric/scan/references.h"
#include "fabric/scan/results.h"
#include "fabric/scan/stages.h"
#include "fabric/scan/stall.h"
#include "input/host_groups.h"
#include "judge/thresholds.h"
#include "measure/journal.h"
#include "record/baseline.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>

/* A message of the default size lasts long enough to hide the latency of the fastest links, and
 * short enough for a scan of slow ones. On a small GPU it is one of MEMORY_PARTS of the memory. */
enum { CPU_BYTES = 4 << 20, GPU_BYTES = 64 << 20, MEMORY_PARTS = 64 };
/* The whole job's message grows with its ranks, up to these limits. */
enum { MOST_CPU_JOB_BYTES = 256 << 20, JOB_MEMORY_PARTS = 16 };
#define MOST_GPU_JOB_BYTES 0x1p33

typedef struct scan {
    measure_context *context;
    const scan_request *asked;
    json_t *topology;
    run_list baselines;
    placement placed;
    survey survey;
    result *notes; /* The ranks' workers write it. */
    result *form;  /* What every result starts from. Only the main thread uses it. */
    rounds *rounds;
} scan;

/* This comes before anything that may wait, because a draft may then replace the baseline. */
static status read_files(scan *self) {
    const scan_request *asked = self->asked;
    status outcome = STATUS_OK;
    if (asked->topology_path)
        outcome = host_groups_read(asked->topology_path, &self->topology);
    if (outcome == STATUS_OK && asked->baseline_path)
        outcome = baseline_load(asked->baseline_path, &self->baselines);
    if (outcome == STATUS_OK && asked->replaces_baseline)
        outcome = baseline_keep(&self->baselines, self->context->record);
    return outcome;
}

static status meet_ranks(void *argument) {
    scan *self = argument;
    const device *own = self->placed.devices.items[0];
    bool is_gpu = own->kind != DEVICE_CPU;
    double usual = is_gpu ? fmin(GPU_BYTES, (double)own->memory_bytes / MEMORY_PARTS) : CPU_BYTES;
    double most = is_gpu ? fmin(MOST_GPU_JOB_BYTES, (double)own->memory_bytes / JOB_MEMORY_PARTS)
                         : MOST_CPU_JOB_BYTES;
    double negated[] = {-(self->asked->bytes ? (double)self->asked->bytes : usual), -most};
    status outcome = job_max(negated, (int)COUNT_OF(negated));
    self->survey.is_on_gpus = is_gpu;
    self->survey.bytes = operation_size(OP_SEND_RECEIVE, (size_t)-negated[0], 2);
    self->survey.least_gbs = fmax(self->asked->min_gbs, 0);
    if (outcome == STATUS_OK)
        outcome = roster_gather(own, &self->survey.roster);
    size_t part =
        is_gpu && !self->asked->bytes ? WHOLE_JOB_LONG_PART_BYTES : WHOLE_JOB_LEAST_PART_BYTES;
    self->survey.job_bytes = operation_size(
        OP_ALL_REDUCE, survey_job_bytes(&self->survey, part, (size_t)-negated[1]), job_size());
    return outcome;
}

static status lay_out(scan *self) {
    const scan_request *asked = self->asked;
    const device *own = self->placed.devices.items[0];
    status outcome = STATUS_OK;
    if (self->topology)
        outcome = roster_set_groups(&self->survey.roster, self->topology, asked->topology_path);
    if (outcome != STATUS_OK)
        return outcome;
    survey_lay_out(&self->survey);
    self->survey.sockets = collective_for(own)->sockets;
    self->notes = result_create(BENCHMARK_SCAN, own->kind == DEVICE_CPU ? own->id : "gpu", NULL);
    self->form = result_copy(self->notes);
    xreplace(&self->form->engine, collective_for(own)->name);
    xreplace(&self->form->reason, "unfinished");
    if (self->baselines.count)
        return references_take_baseline(&self->survey, &self->baselines, asked->baseline_path,
                                        self->form->engine);
    return STATUS_OK;
}

static status prepare(scan *self) {
    status_keeper files = {0};
    if (!agreement_is_silent())
        status_keep(&files, read_files(self));
    collective_listen_for_transports();
    status outcome = agreement_join();
    if (outcome == STATUS_OK)
        outcome = agreement_reach(status_kept(&files));
    if (outcome == STATUS_OK && !job_rank_status())
        return fail(STATUS_USAGE,
                    "scan needs ranks on several hosts: start it with mpirun or srun; "
                    "gemmbench collective measures one host");
    if (outcome == STATUS_OK)
        outcome = agreement_compare(self->asked->job_options);
    if (outcome == STATUS_OK)
        outcome = agreement_select_devices(self->context, "the ranks of a scan");
    if (outcome == STATUS_OK)
        outcome = agreement_place(&self->context->devices, &self->placed);
    if (outcome == STATUS_OK)
        outcome = agreement_exchange(meet_ranks, self);
    return outcome == STATUS_OK ? agreement_reach(lay_out(self)) : outcome;
}

static void report(const scan *self, run *into) {
    const survey *measured = &self->survey;
    results_add(measured, self->form, into);
    results_add_details(measured, into);
    findings_of_hosts(measured, into);
    for (int rail = 0; rail < measured->rail_count; rail++)
        findings_of_links(measured, rail, into);
    findings_of_rails(measured, into);
    findings_of_sums(measured, into);
}

static void save_draft(void *argument) {
    scan *self = argument;
    const run *record = self->context->record;
    xreplace(&self->form->library, self->notes->library);
    json_decref(self->form->details);
    self->form->details = json_deep_copy(self->notes->details);
    run draft = run_draft_of(record, NULL, 0);
    report(self, &draft);
    journal_save_draft(self->context, &draft);
    for (size_t i = record->result_count; i < draft.result_count; i++)
        result_destroy(draft.results[i]);
    run_draft_clear(&draft, record);
}

/* Returns whether the findings now name who is at fault. */
static bool report_failure(const scan *self, bool was_in_pairs) {
    run *record = self->context->record;
    xreplace(&self->form->reason, error_text());
    const json_t *blamed =
        watchdog_abandoned() ? NULL : json_object_get(self->notes->details, KEY_BLAMED);
    for (size_t i = 0; i < json_array_size(blamed); i++)
        blame_add_finding(record, json_array_get(blamed, i));
    return stall_report(&self->survey, was_in_pairs ? rounds_partners(self->rounds) : NULL,
                        record) ||
           blamed;
}

/* Sets *is_explained if the findings name who is at fault for a failure. */
static status measure(scan *self, bool *is_explained) {
    const sampling_overrides *chosen = &self->context->sampling;
    uint64_t seed = (uint64_t)props_int(self->context->settings, SETTING_SEED, 1);
    self->rounds = rounds_create((rounds_request){&self->placed, seed,
                                                  chosen->has_warmup ? (int)chosen->warmup : 1,
                                                  (int)chosen->iterations},
                                 self->notes);
    stages all = {&self->survey, self->rounds, seed, save_draft, self, false};
    if (job_rank() == 0)
        save_draft(self);
    status_keeper first = {0};
    status_keep(&first, stages_measure(&all));
    if (status_kept(&first) != STATUS_OK && job_rank() == 0)
        *is_explained = report_failure(self, all.is_in_pairs);
    if (!watchdog_abandoned())
        status_keep(&first, rounds_end(self->rounds));
    return status_kept(&first);
}

static void scan_destroy(scan *self) {
    rounds_destroy(self->rounds);
    result_destroy(self->form);
    result_destroy(self->notes);
    survey_clear(&self->survey);
    run_list_clear(&self->baselines);
    json_decref(self->topology);
    free(self);
}

status scan_measure(measure_context *context, const scan_request *asked) {
    scan *self = xmalloc(sizeof *self);
    *self = (scan){.context = context, .asked = asked};
    status_keeper outcome = {0};
    bool is_explained = false;
    status_keep(&outcome, prepare(self));
    bool is_prepared = outcome.first == STATUS_OK;
    if (is_prepared && context->dry_run)
        result_reject(self->form, RESULT_SKIPPED, "dry run");
    else if (is_prepared)
        status_keep(&outcome, measure(self, &is_explained));
    if (is_prepared && job_rank() == 0)
        report(self, context->record);
    if (!watchdog_abandoned())
        scan_destroy(self);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a thread that was left behind keeps the scan
    return is_explained ? STATUS_OK : agreement_conclude(context, status_kept(&outcome));
}
