#include "judge/fleet/compare.h"
#include "cli/command.h"

#include <math.h>

/* The second macro expands its argument before the first quotes it. */
#define QUOTED(number) #number
#define PERCENT_TEXT(number) QUOTED(number) "%"

static const axis compare_options[] = {
    {"title", 0, AXIS_TEXT, .value = "TEXT", .help = "the heading of the sign-off"},
    {"expect-hosts", 0, AXIS_TEXT, .value = "FILE",
     .help = "hosts that must have answered: a host file, sinfo's table, or node[001-064]"},
    {"baseline", 0, AXIS_TEXT, .many = true, .value = "PATH",
     .help = "earlier runs, to find drift: a device's loss of speed since then"},
    {"max-age", 0, AXIS_DURATION, .value = "DURATION",
     .help = "fail a host or a GPU whose newest run is older than this, such as 7d"},
    {"warn-below", 0, AXIS_PERCENT, .zero = true, .max = 99,
     .fallback = PERCENT_TEXT(LIKE_WARN_PERCENT), .value = "PERCENT",
     .help = "warn this far under like devices or the baseline; if given, smaller drifts pass"},
    {"fail-below", 0, AXIS_PERCENT, .max = 99, .fallback = PERCENT_TEXT(LIKE_FAIL_PERCENT),
     .value = "PERCENT",
     .help = "fail this far under them; the default widens where healthy devices vary more"},
    {0},
};

static status margins_of(const options *given, margins *allowed) {
    double warn = options_real(given, "warn-below"),
           fail_percent = options_real(given, "fail-below");
    if (warn > fail_percent && options_given(given, "warn-below"))
        return fail(STATUS_USAGE,
                    "--warn-below %g%% is past --fail-below %g%%; it must be the smaller", warn,
                    fail_percent);
    *allowed = (margins){.warn = fmin(warn, fail_percent) / 100,
                         .fail = fail_percent / 100,
                         .is_warn_given = options_given(given, "warn-below"),
                         .is_fail_given = options_given(given, "fail-below")};
    return STATUS_OK;
}

static status run_compare(session *self) {
    const options *given = self->options;
    compare_request asked = {
        .title = options_text(given, "title"),
        .paths = given->operands,
        .baseline_paths = options_list(given, "baseline"),
        .expected_hosts = options_text(given, "expect-hosts"),
        .max_age = options_real(given, "max-age"),
    };
    status outcome = margins_of(given, &asked.allowed);
    return outcome == STATUS_OK ? fleet_compare(&self->context, &asked) : outcome;
}

const command compare_command = {
    .name = "compare",
    .order = 110,
    .summary = "sign off a fleet: outliers, silent hosts and drift among saved runs",
    .operands = "PATH...",
    .description = "Reads result files, folders of them and pipes, and compares each device with "
                   "others like it and\n"
                   "with its model. A fault counts until the device passes a later run that tests "
                   "it at least as hard.",
    .examples = "gemmbench compare runs/ --expect-hosts hosts.txt --title 'Rack 12'\n"
                "gemmbench compare runs/ --baseline last-month/ --save fleet.html\n"
                "gemmbench compare runs/ --max-age 7d --output hosts",
    .tables = (const axis *const[]){compare_options, output_options, NULL},
    .run = run_compare,
};
