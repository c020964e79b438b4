#include "base/alloc.h"
#include "base/sizes.h"
#include "cli/command.h"
#include "device/cpu/cpu.h"
#include "input/hostlist.h"
#include "input/table.h"
#include "judge/fleet/tables.h"
#include "judge/thresholds.h"
#include "record/load.h"
#include "thread/pool.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_READERS = 8 };

/* The second macro expands its argument before the first quotes it. */
#define QUOTED(number) #number
#define PERCENT_TEXT(number) QUOTED(number) "%"

static const axis compare_options[] = {
    {"expect-hosts", 0, AXIS_TEXT, .value = "FILE",
     .help = "hosts that must have answered: one a line, or as node[001-064]"},
    {"baseline", 0, AXIS_TEXT, .many = true, .value = "PATH",
     .help = "earlier runs, to find each device's drift"},
    {"warn-below", 0, AXIS_PERCENT, .zero = true, .max = 99,
     .fallback = PERCENT_TEXT(LIKE_WARN_PERCENT), .value = "PERCENT",
     .help = "warn this far under the group or the baseline, if that is clear of the noise"},
    {"fail-below", 0, AXIS_PERCENT, .max = 99, .fallback = PERCENT_TEXT(LIKE_FAIL_PERCENT),
     .value = "PERCENT", .help = "fail this far under them"},
    {0},
};

typedef struct reading {
    const path_list *files;
    fleet *into;
    atomic_size_t next;
    char **errors; /* for each file */
} reading;

static void read_files(void *argument, int thread_index, int thread_count) {
    reading *job = argument;
    (void)thread_index, (void)thread_count;
    for (size_t i; (i = job->next++) < job->files->count && watchdog_check() == STATUS_OK;) {
        run_list runs = {0};
        if (load_file(job->files->items[i], &runs) != STATUS_OK)
            job->errors[i] = xstrdup(error_text());
        for (size_t j = 0; j < runs.count; j++)
            fleet_add(job->into, runs.items[j], job->files->items[i]);
        run_list_clear(&runs);
    }
}

static status read_fleet(const path_list *files, fleet *into, run *record) {
    reading job = {files, into, 0, xcalloc(files->count, sizeof *job.errors)};
    thread_pool *readers = NULL;
    size_t threads = size_min(size_min((size_t)cpu_device()->units, MOST_READERS), files->count);
    status outcome = pool_create((int)threads, &readers);
    if (outcome == STATUS_OK)
        pool_run(readers, read_files, &job);
    pool_destroy(readers);
    for (size_t i = 0; i < files->count; i++) {
        if (job.errors[i]) {
            finding *added = fleet_report(record, NULL, NULL, VERDICT_INCOMPLETE, "unreadable",
                                          "%s", job.errors[i]);
            props_set_text(added->details, KEY_FILE, files->items[i]);
            say("%s", job.errors[i]); /* a list of hosts has no place for it */
        }
        free(job.errors[i]);
    }
    free(job.errors);
    fleet_finish(into);
    return outcome == STATUS_OK ? watchdog_check() : outcome;
}

/* A lone name is more likely a mistyped file, unless it is the whole of a one-node job. */
static bool is_list_itself(const char *given) {
    const char *job = getenv("SLURM_JOB_NODELIST");
    return (strpbrk(given, "[,") || (job && strcmp(job, given) == 0)) && !strchr(given, '/') &&
           access(given, F_OK) != 0;
}

static status read_expected(const char *given, json_t **names) {
    if (is_list_itself(given))
        return hostlist_parse("--expect-hosts", given, strlen(given), names);
    char *bytes = NULL;
    size_t size = 0;
    status outcome = table_read_bytes(given, &bytes, &size);
    if (outcome == STATUS_OK)
        outcome = hostlist_parse(given, bytes, size, names);
    free(bytes);
    return outcome;
}

static status margins_of(const options *given, margins *allowed) {
    double warn = options_real(given, "warn-below"),
           fail_percent = options_real(given, "fail-below");
    if (warn > fail_percent && options_given(given, "warn-below"))
        return fail(STATUS_USAGE,
                    "--warn-below %g%% is past --fail-below %g%%; it must be the smaller", warn,
                    fail_percent);
    *allowed = (margins){fmin(warn, fail_percent) / 100, fail_percent / 100};
    return STATUS_OK;
}

static void judge(fleet *runs, fleet *baseline, const json_t *expected, margins allowed,
                  run *record) {
    if (runs->run_count == 0)
        fleet_report(record, NULL, NULL, VERDICT_INCOMPLETE, "missing",
                     "none of the files holds a measurement");
    fleet_report_faults(runs, record);
    spread *spreads = fleet_report_outliers(runs, allowed, record);
    compare_show_groups(runs, spreads, record);
    free(spreads);
    if (baseline)
        compare_show_drift(fleet_report_drift(runs, baseline, allowed, record), record);
    fleet_report_missing(runs, expected, record);
    fleet_report_settings(runs, record);
    compare_show_failing(runs, record);
}

static status run_compare(session *self) {
    const options *given = self->options;
    margins allowed = {0};
    json_t *expected = NULL;
    path_list files = {0}, earlier = {0};
    status outcome = margins_of(given, &allowed);
    if (outcome == STATUS_OK && options_given(given, "expect-hosts"))
        outcome = read_expected(options_text(given, "expect-hosts"), &expected);
    if (outcome == STATUS_OK)
        outcome = path_list_expand(&files, given->operands);
    if (outcome == STATUS_OK && options_given(given, "baseline"))
        outcome = path_list_expand(&earlier, options_list(given, "baseline"));
    fleet *runs = fleet_create(), *baseline = earlier.count ? fleet_create() : NULL;
    if (outcome == STATUS_OK)
        outcome = read_fleet(&files, runs, self->record);
    if (outcome == STATUS_OK && baseline)
        outcome = read_fleet(&earlier, baseline, self->record);
    if (outcome == STATUS_OK)
        judge(runs, baseline, expected, allowed, self->record);
    fleet_destroy(baseline);
    fleet_destroy(runs);
    path_list_clear(&earlier);
    path_list_clear(&files);
    json_decref(expected);
    return outcome;
}

const command compare_command = {
    .name = "compare",
    .order = 110,
    .summary = "outliers, silent hosts and drift among saved runs",
    .operands = "PATH...",
    .description =
        "Reads result files, and every *.json below a folder. It holds each device against "
        "others like it\nand against its model. A run that was wrong, failed or incomplete stays "
        "so.",
    .examples = "gemmbench compare runs/ --expect-hosts hosts.txt\n"
                "gemmbench compare runs/ --baseline last-month/ --save fleet.html\n"
                "gemmbench compare runs/ --output hosts",
    .tables = (const axis *const[]){compare_options, output_options, NULL},
    .run = run_compare,
};
