#include "accept/health.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "device/health.h"
#include "judge/node/hardware.h"
#include "judge/node/summary.h"
#include "report/layout/layout.h"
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

/* Health comes first, while every process on the GPU is still another one. */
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

static void append_variable(char **line, const char *name) {
    const char *value = getenv(name);
    if (!value)
        return;
    char *quoted = text_shell_word(value);
    text_append(line, " ", name);
    text_append(line, "=", quoted);
    free(quoted);
}

/* With the variables that decide which GPU an id means. */
static void note_command(run *record) {
    char *line = NULL;
    for (vendor_id each = FIRST_GPU_VENDOR; each < VENDOR_COUNT; each++) {
        append_variable(&line, vendors[each].hiding_variable);
        append_variable(&line, vendors[each].ordering_variable);
    }
    char *words = layout_command(record);
    text_append(&line, " ", words);
    free(words);
    props_set_text(record->details, "repeat", line);
    free(line);
}

void accept_health_conclude(session *self) {
    note_command(self->record);
    free(self->record->summary);
    self->record->summary = summary_of(self->record);
}

node_watch *accept_health_begin(session *self) {
    node_watch *watch =
        xcalloc(1, sizeof *watch + self->measuring.devices.count * sizeof *watch->gpus);
    for (size_t i = 0; !self->dry_run && i < self->measuring.devices.count; i++)
        if (self->measuring.devices.items[i]->kind != DEVICE_CPU)
            watch->gpus[watch->count++].device = self->measuring.devices.items[i];
    json_t *details = self->record->details;
    double started = clock_now();
    on_each_gpu(watch, start_gpu, self->record);
    props_set_real(details, KEY_STARTUP_SECONDS,
                   props_real(details, KEY_STARTUP_SECONDS) + clock_now() - started);
    self->conclude = accept_health_conclude;
    return watch;
}

void accept_health_end(session *self, node_watch *watch, const criteria *rules) {
    json_t *reports = json_object();
    bool abandoned = false;
    on_each_gpu(watch, stop_gpu, self->record);
    for (watched_gpu *gpu = watch->gpus; gpu < watch->gpus + watch->count; gpu++) {
        abandoned = abandoned || gpu->abandoned;
        if (!gpu->abandoned && gpu->report)
            props_set(reports, gpu->device->id, gpu->report);
    }
    props_set(self->record->details, KEY_HEALTH, reports);
    if (!self->dry_run) {
        hardware_judge(self->record);
        speed_judge(self->record, rules ? rules : &(criteria){0});
    }
    if (!abandoned)
        free(watch);
} // NOLINT(clang-analyzer-unix.Malloc): a thread left behind keeps the watch
