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
        measure_list_device(&self->measuring, job->devices.items[i]);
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

status session_measure(session *self, plan *cases) {
    status outcome = measure_plan(&self->measuring, cases);
    algorithm_judge(self->record, self->record->results, self->record->result_count);
    plan_clear(cases);
    return outcome;
}
