#include "judge/versus/versus.h"
#include "cli/command.h"

static status run_versus(session *self) {
    const json_t *paths = self->options->operands;
    if (json_array_size(paths) != 2)
        return fail(STATUS_USAGE,
                    "versus needs two paths, A and B, but got %zu; to give a side several files, "
                    "put them in a folder",
                    json_array_size(paths));
    return versus_compare(&self->context, json_string_value(json_array_get(paths, 0)),
                          json_string_value(json_array_get(paths, 1)));
}

const command versus_command = {
    .name = SUBCOMMAND_VERSUS,
    .order = 112,
    .summary = "how much faster one saved run or folder is than another",
    .operands = "A B",
    .description =
        "Sets two result files or folders side by side: two models, two drivers, or before and "
        "after. Each\ncase that both have gets the two rates, the ratio of B to A with its 95% "
        "interval, and that ratio\nper watt. It judges nothing, and exits with 0 if any case "
        "matched.",
    .examples = "gemmbench versus h100.json b200.json\n"
                "gemmbench versus before/ after/ --save versus.html",
    .tables = (const axis *const[]){output_options, NULL},
    .run = run_versus,
};
