#include "cli/command.h"
#include "cli/output/message.h"
#include "cli/output/outputs.h"
#include "judge/excerpt/excerpt.h"
#include "record/load.h"

static const axis report_options[] = {
    {"device", 'b', AXIS_TEXT, .value = "DEVICE",
     .help = "the evidence on one GPU: its serial, its UUID, cuda:N or HOST/cuda:N"},
    {"verbose", 0, AXIS_FLAG,
     .help = "print every table of a check, in place of its grid and faults"},
    {0},
};

/* One device's part of a run must not replace the whole of it. */
static status refuse_to_replace_input(const session *self) {
    const json_t *paths = self->options->operands;
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        if (outputs_replace(self->outputs, path))
            return fail(STATUS_USAGE,
                        "--save would replace %.400s with one device's part of it; choose another "
                        "name",
                        path);
    }
    return STATUS_OK;
}

static status run_report(session *self) {
    const char *device_name = options_text(self->options, "device");
    status outcome = device_name ? refuse_to_replace_input(self) : STATUS_OK;
    if (outcome == STATUS_OK)
        outcome = load_paths(self->options->operands, say, &self->loaded);
    return outcome == STATUS_OK && device_name ? excerpt_runs(&self->loaded, device_name) : outcome;
}

static const axis *const tables[] = {report_options, output_options, NULL};

const command report_command = {
    .name = "report",
    .order = 120,
    .summary = "show saved runs in another format",
    .operands = "PATH...",
    .description =
        "Reads result files, folders of them and pipes (- is standard input), and writes one "
        "report.\n"
        "It measures and judges nothing: the exit code is that of the worst saved verdict.\n"
        "With -b, it writes the evidence for returning one GPU, and exits with that GPU's verdict.",
    .examples = "gemmbench report run.json\n"
                "gemmbench report runs/ --save fleet.html --save fleet.csv\n"
                "gemmbench report run.json -b cuda:3 --save return.html\n"
                "ssh node1 cat runs.jsonl.gz | gemmbench report - --output prom",
    .tables = tables,
    .names_saved_device = true,
    .run = run_report,
};
