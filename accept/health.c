#include "accept/health.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "device/health_poller.h"
#include "judge/node/hardware.h"
#include "judge/node/slowdown.h"
#include "judge/node/summary.h"
#include "measure/journal.h"
#include "thread/watchdog.h"

#include <stdlib.h>

typedef struct watched_gpu {
    device *device;
    health_poller poller;
    json_t *report;
    bool abandoned; /* a hung thread may still use this */
} watched_gpu;

struct node_watch {
    const criteria *rules;
    size_t count;
    watched_gpu gpus[];
};

/* The health is read before the GPU is opened, so that any process found on it is someone
 * else's. */
static status start_gpu(void *argument) {
    watched_gpu *gpu = argument;
    watchdog_step("reading its health");
    status outcome = health_poller_start(&gpu->poller, gpu->device);
    watchdog_step("opening the device");
    return outcome != STATUS_OK || gpu->device->fault ? outcome
                                                      : gpu->device->ops->attach(gpu->device);
}

static status stop_gpu(void *argument) {
    watched_gpu *gpu = argument;
    watchdog_step("reading its health");
    gpu->report = health_poller_stop(&gpu->poller);
    return STATUS_OK;
}

static void note_failure(run *record, const watched_gpu *gpu) {
    finding *added =
        run_add_finding(record, VERDICT_INCOMPLETE, "missing", gpu->device->id, "%s", error_text());
    char *root = summary_root_cause(error_text());
    if (!gpu->abandoned)
        summary_set_brief(added, "could not be opened: %s", root);
    free(root);
    if (gpu->abandoned && !gpu->device->fault)
        gpu->device->fault = xstrdup(error_text());
}

typedef struct gpu_round {
    node_watch *watch;
    run *record;
} gpu_round;

static void gpu_ended(void *context, size_t index, status outcome, bool abandoned) {
    const gpu_round *round = context;
    watched_gpu *gpu = &round->watch->gpus[index];
    gpu->abandoned = abandoned;
    if (outcome != STATUS_OK)
        note_failure(round->record, gpu);
}

static void on_each_gpu(node_watch *watch, worker_job *job, run *record) {
    worker **workers = xcalloc(watch->count, sizeof *workers);
    for (size_t i = 0; i < watch->count; i++) {
        watched_gpu *gpu = &watch->gpus[i];
        if (!gpu->abandoned && worker_start(gpu->device->id, job, gpu, &workers[i]) != STATUS_OK)
            note_failure(record, gpu);
    }
    supervisor by = {.context = &(gpu_round){watch, record}, .ended = gpu_ended};
    workers_supervise(workers, watch->count, &by);
    free(workers);
}

static void judge_group(void *watch, run *record, result *const *results, size_t count) {
    slowdown_judge(record, results, count, ((const node_watch *)watch)->rules);
}

static void judge_draft(void *argument, run *draft) {
    node_watch *watch = argument;
    json_t *reports = json_object();
    for (watched_gpu *gpu = watch->gpus; gpu < watch->gpus + watch->count; gpu++) {
        json_t *latest = health_poller_latest(&gpu->poller);
        if (latest)
            props_set(reports, gpu->device->id, latest);
    }
    props_set(draft->details, KEY_HEALTH, reports);
    hardware_judge_so_far(draft);
}

node_watch *accept_health_begin(measure_context *context, const criteria *rules) {
    node_watch *watch = xcalloc(1, sizeof *watch + context->devices.count * sizeof *watch->gpus);
    watch->rules = rules;
    for (size_t i = 0; !context->dry_run && i < context->devices.count; i++)
        if (context->devices.items[i]->kind != DEVICE_CPU)
            watch->gpus[watch->count++] =
                (watched_gpu){.device = context->devices.items[i], .poller = HEALTH_POLLER_IDLE};
    journal_open(context);
    json_t *details = context->record->details;
    double started = clock_now();
    on_each_gpu(watch, start_gpu, context->record);
    props_set_real(details, KEY_STARTUP_SECONDS,
                   props_real(details, KEY_STARTUP_SECONDS) + clock_now() - started);
    context->reviewer = (measure_reviewer){judge_group, judge_draft, watch};
    return watch;
}

void accept_health_end(measure_context *context, node_watch *watch) {
    json_t *reports = json_object();
    bool abandoned = false;
    on_each_gpu(watch, stop_gpu, context->record);
    for (watched_gpu *gpu = watch->gpus; gpu < watch->gpus + watch->count; gpu++) {
        /* If the last reading hung, what was seen before it still counts. */
        bool is_in_use = gpu->abandoned || gpu->poller.is_running;
        json_t *report = is_in_use ? health_poller_latest(&gpu->poller) : gpu->report;
        if (report)
            props_set(reports, gpu->device->id, report);
        if (!is_in_use)
            health_poller_clear(&gpu->poller);
        abandoned = abandoned || is_in_use;
    }
    props_set(context->record->details, KEY_HEALTH, reports);
    if (!context->dry_run) {
        hardware_judge(context->record);
        speed_judge(context->record, watch->rules);
        journal_note_findings(context);
    }
    context->reviewer = (measure_reviewer){0};
    if (!abandoned)
        free(watch);
} // NOLINT(clang-analyzer-unix.Malloc): a thread left behind keeps the watch
