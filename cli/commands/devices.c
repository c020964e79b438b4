#include "cli/command.h"
#include "cli/libraries.h"
#include "device/cpu/cpu.h"

static const axis devices_options[] = {
    {"device", 'b', AXIS_TEXT, .many = true, .fallback = "all", .value = "LIST",
     .help = "cpu, " GPU_ID_FORMS ", a UUID, gpu or all"},
    {0},
};

static status run_devices(session *self) {
    status_keeper first = {0};
    status_keep(&first, measure_select_devices(&self->measuring));
    if (first.first == STATUS_STOPPED)
        return status_kept(&first);
    /* A broken driver is an error, but the rest is still worth listing. */
    if (first.first != STATUS_OK)
        measure_list_device(&self->measuring, cpu_device());
    for (size_t i = 0; i < self->measuring.devices.count; i++)
        if (self->measuring.devices.items[i]->fault)
            run_add_finding(self->record, VERDICT_INCOMPLETE, "missing",
                            self->measuring.devices.items[i]->id, "%s",
                            self->measuring.devices.items[i]->fault);
    json_t *rows = json_array();
    props_set(self->record->tables, "libraries", rows);
    status_keep(&first, libraries_list(rows));
    return status_kept(&first);
}

const command devices_command = {
    .name = "devices",
    .order = 10,
    .summary = "what is here, and which libraries loaded or why not",
    .description =
        "Lists the CPU and the GPUs, and tries each library that is opened at run time. A "
        "missing library is\nnot an error; a broken driver, or a GPU that is out of reach, is.",
    .examples = "gemmbench devices\n"
                "gemmbench devices --output json",
    .tables = (const axis *const[]){devices_options, run_options, output_options, NULL},
    .run = run_devices,
};
