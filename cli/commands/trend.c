#include "judge/trend/trend.h"
#include "cli/command.h"

static const axis trend_options[] = {
    {"only", 'b', AXIS_TEXT, .many = true, .value = "LIST",
     .help = "show only these hosts, devices, UUIDs or serials"},
    {0},
};

static status run_trend(session *self) {
    trend_request asked = {self->options->operands, options_list(self->options, "only")};
    return trend_follow(&self->context, &asked);
}

const command trend_command = {
    .name = SUBCOMMAND_TREND,
    .order = 116,
    .summary = "each device over time, and which are getting worse",
    .operands = "PATH...",
    .description =
        "Reads result files, and follows each device's rates, temperature, corrected errors and\n"
        "remapped rows by date. A device that is getting worse gets a warning. It needs three "
        "runs.",
    .examples = "gemmbench trend runs/\n"
                "gemmbench trend runs/ --save trend.html --save trend.csv\n"
                "gemmbench trend runs/ -b node017",
    .tables = (const axis *const[]){trend_options, output_options, NULL},
    .run = run_trend,
};
