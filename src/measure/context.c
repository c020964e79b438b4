#include "measure/context.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "device/cpu/cpu.h"
#include "device/inventory.h"
#include "thread/watchdog.h"

#include <stdlib.h>

void measure_context_clear(measure_context *self) {
    run_destroy(self->record);
    json_decref(self->device_names);
    json_decref(self->threads);
    json_decref(self->settings);
    json_decref(self->default_threads);
    free(self->devices.items);
    fault_log_clear(&self->faults);
    *self = (measure_context){0};
}

void measure_list_device(measure_context *self, const device *listed) {
    if (!run_device(self->record, listed->id))
        list_add(self->record->devices, device_describe(listed));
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

status measure_select_devices(measure_context *self) {
    selection *job = xcalloc(1, sizeof *job);
    job->names = json_deep_copy(self->device_names);
    double started = clock_now();
    status outcome = watchdog_call("the driver", "starting", select_devices, job);
    if (!json_object_get(self->record->details, KEY_STARTUP_SECONDS))
        props_set_real(self->record->details, KEY_STARTUP_SECONDS, clock_now() - started);
    if (outcome == STATUS_STOPPED)
        return outcome; // NOLINT(clang-analyzer-unix.Malloc): the thread left behind keeps the job
    for (size_t i = 0; outcome == STATUS_OK && i < job->devices.count; i++) {
        device_list_add(&self->devices, job->devices.items[i]);
        measure_list_device(self, job->devices.items[i]);
    }
    free(job->devices.items);
    json_decref(job->names);
    free(job);
    return outcome;
}

json_t *measure_threads(measure_context *self) {
    if (self->threads)
        return self->threads;
    if (!self->default_threads)
        self->default_threads = json_pack("[i]", cpu_device()->units);
    return self->default_threads;
}

bool measure_together(const measure_context *self, bool by_default) {
    return self->grouping == GROUPING_DEFAULT ? by_default : self->grouping == GROUPING_TOGETHER;
}

void measure_end_progress(const measure_context *self) {
    if (self->observer.show_progress)
        self->observer.show_progress(self->observer.context, 0, 0, NULL, 0);
}
