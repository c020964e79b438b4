#include "overview/devices.h"
#include "cli/command.h"

static const axis devices_options[] = {
    {"device", 'b', AXIS_TEXT, .many = true, .fallback = "all", .value = "LIST",
     .help = "cpu, " GPU_ID_FORMS ", a UUID, gpu or all"},
    {0},
};

static status run_devices(session *self) {
    return overview_list_devices(&self->context);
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
