#include "cli/command.h"
#include "cli/output/message.h"
#include "record/load.h"

static status run_report(session *self) {
    return load_paths(self->options->operands, say, &self->loaded);
}

static const axis report_options[] = {
    {"verbose", 0, AXIS_FLAG,
     .help = "print every table of a check, in place of its grid and faults"},
    {0},
};

static const axis *const tables[] = {report_options, output_options, NULL};

const command report_command = {
    .name = "report",
    .order = 120,
    .summary = "show saved runs in another format",
    .operands = "PATH...",
    .description =
        "Reads result files, folders of them and pipes (- is standard input), and writes one "
        "report.\n"
        "It measures and judges nothing: the exit code is that of the worst saved verdict.",
    .examples = "gemmbench report run.json\n"
                "gemmbench report runs/ --save fleet.html --save fleet.csv\n"
                "ssh node1 cat runs.jsonl.gz | gemmbench report - --output prom",
    .tables = tables,
    .run = run_report,
};
