#include "accept/health.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "device/health.h"
#include "judge/node/hardware.h"
#include "thread/watchdog.h"

#include <stdlib.h>

typedef struct watched_gpu {
    device *device;
    health_watch *health;
    json_t *report;
    bool abandoned; /* a hung thread may still use this */
} watched_gpu;

struct node_watch {
    size_t count;
    watched_gpu gpus[];
};

/* The health is read before the GPU is opened, so that any process found on it is someone
 * else's. */
static status start_gpu(void *argument) {
    watched_gpu *gpu = argument;
    watchdog_step("reading its health");
    gpu->health = health_start(gpu->device);
    watchdog_step("opening the device");
    return gpu->device->fault ? STATUS_OK : gpu->device->ops->attach(gpu->device);
}

static status stop_gpu(void *argument) {
    watched_gpu *gpu = argument;
    watchdog_step("reading its health");
    gpu->report = gpu->health ? health_stop(gpu->health) : NULL;
    return STATUS_OK;
}

static void note_failure(run *record, const watched_gpu *gpu) {
    run_add_finding(record, VERDICT_INCOMPLETE, "missing", gpu->device->id, "%s", error_text());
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

node_watch *accept_health_begin(measure_context *context) {
    node_watch *watch = xcalloc(1, sizeof *watch + context->devices.count * sizeof *watch->gpus);
    for (size_t i = 0; !context->dry_run && i < context->devices.count; i++)
        if (context->devices.items[i]->kind != DEVICE_CPU)
            watch->gpus[watch->count++].device = context->devices.items[i];
    json_t *details = context->record->details;
    double started = clock_now();
    on_each_gpu(watch, start_gpu, context->record);
    props_set_real(details, KEY_STARTUP_SECONDS,
                   props_real(details, KEY_STARTUP_SECONDS) + clock_now() - started);
    return watch;
}

void accept_health_end(measure_context *context, node_watch *watch, const criteria *rules) {
    json_t *reports = json_object();
    bool abandoned = false;
    on_each_gpu(watch, stop_gpu, context->record);
    for (watched_gpu *gpu = watch->gpus; gpu < watch->gpus + watch->count; gpu++) {
        abandoned = abandoned || gpu->abandoned;
        if (!gpu->abandoned && gpu->report)
            props_set(reports, gpu->device->id, gpu->report);
    }
    props_set(context->record->details, KEY_HEALTH, reports);
    if (!context->dry_run) {
        hardware_judge(context->record);
        speed_judge(context->record, rules);
    }
    if (!abandoned)
        free(watch);
} // NOLINT(clang-analyzer-unix.Malloc): a thread left behind keeps the watch
