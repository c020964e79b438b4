/* A result file, through all that reads one: the loader, every writer, the comparison of a fleet,
 * and the judge of a node, which takes files as baselines. No file makes a bad run pass. */
#include "fuzz.h"

#include "judge/fleet/ages.h"
#include "judge/fleet/expected_hosts.h"
#include "judge/fleet/history.h"
#include "judge/fleet/machines.h"
#include "judge/fleet/tables.h"
#include "judge/fleet/unjudged.h"
#include "judge/node/hardware.h"
#include "judge/node/references/references.h"
#include "judge/node/speed.h"
#include "judge/node/summary.h"
#include "record/content.h"
#include "record/load.h"
#include "record/verdict.h"
#include "report/report.h"

#include "base/text.h"

#include <math.h>

static char *written(const char *format, run *const *runs, size_t count) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    status outcome = report_format_named(format)->write(out, (const run *const *)runs, count,
                                                        &(report_style){0});
    require(outcome == STATUS_OK && fclose(out) == 0);
    require(strlen(text) == size && fuzz_is_utf8(text));
    return text;
}

static void check_loaded(const run *record) {
    require(record->verdict >= verdict_of(record, false));
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        require(isnan(each->rate.median) || (each->status == RESULT_OK && each->rate.median > 0));
        require(each->status != RESULT_WRONG || record->verdict == VERDICT_WRONG);
        require(each->status != RESULT_ERROR || record->verdict >= VERDICT_INCOMPLETE);
    }
}

/* What was saved loads again, with the same verdicts and statuses. */
static void check_saved(const char *text, run *const *runs, size_t count) {
    run_list again = {0};
    status outcome = load_text(text, strlen(text), &again);
    require(outcome == STATUS_OK && again.count == count);
    for (size_t i = 0; i < again.count; i++) {
        const run *before = runs[i], *after = again.items[i];
        require(after->verdict == before->verdict && after->finding_count == before->finding_count);
        require(after->result_count == before->result_count);
        for (size_t j = 0; j < after->result_count; j++)
            require(after->results[j]->status == before->results[j]->status);
    }
    run_list_clear(&again);
}

/* The seeds hold markup and an escape sequence, which must come out as text. */
static void check_output(const char *format, const char *text) {
    if (strcmp(format, "html") == 0 || strcmp(format, "junit") == 0)
        require(!strstr(text, "<marquee"));
    if (strcmp(format, "table") == 0 || strcmp(format, "md") == 0)
        require(!strchr(text, '\033'));
    if (strcmp(format, "hosts") == 0)
        require(!strpbrk(text, " \t;|&$`'\"<>()*\\") && *text != '-' && !strstr(text, ",-"));
}

static void check_writers(run *const *runs, size_t count) {
    char *format;
    for (int i = 0; (format = text_entry(REPORT_FORMAT_NAMES, i)); i++) {
        char *text = written(format, runs, count);
        check_output(format, text);
        if (strcmp(format, "json") == 0)
            check_saved(text, runs, count);
        free(text);
        free(format);
    }
}

static fleet *fleet_of(run *const *runs, size_t count) {
    fleet *all = fleet_create();
    for (size_t i = 0; i < count; i++)
        fleet_add(all, runs[i], "file");
    history_settle(all);
    return all;
}

/* The first run is also the baseline. */
static void check_comparison(const run_list *runs) {
    const margins limits = {.warn = 0.05, .fail = 0.1};
    fleet *all = fleet_of(runs->items, runs->count), *baseline = fleet_of(runs->items, 1);
    json_t *expected = json_pack("[ss]", "n1", "n2");
    run *record = run_create();
    fleet_report_faults(all, record);
    verdict by_faults = verdict_of(record, false);
    spread *spreads = fleet_report_outliers(all, limits, record);
    compare_show_groups(all, spreads, record);
    compare_show_drift(fleet_report_drift(all, baseline, limits, record), record);
    expected_hosts_report(all, expected, record);
    fleet_report_settings(all, record);
    unjudged_report(all, record);
    machines_report(all, record);
    ages_report(all, NAN, record);
    history_show(all, record);
    record->verdict = verdict_of(record, false);
    /* With no later run to clear it, a run that was wrong, failed or incomplete stays so. */
    if (runs->count == 1 && all->run_count == 1 && runs->items[0]->verdict > VERDICT_WARN)
        require(by_faults == runs->items[0]->verdict);
    require(all->run_count >= 2 || record->verdict >= VERDICT_INCOMPLETE);
    check_writers(&record, 1);
    free(spreads);
    run_destroy(record);
    json_decref(expected);
    fleet_destroy(baseline);
    fleet_destroy(all);
}

/* A run that is judged has been measured here, so each result has a device; a baseline's need
 * not. */
static void check_judgement(run *record, run *baseline) {
    for (size_t i = 0; i < record->result_count; i++)
        if (!record->results[i]->device)
            record->results[i]->device = xstrdup("cpu");
    json_t *limits =
        json_pack("[{ss sf ss}]", "unit", UNIT_GBS, "min", 40.0, "option", "--min-gbs");
    baseline_index *index = baseline_index_create(&baseline, 1);
    criteria rules = {.limits = limits,
                      .baselines = &baseline,
                      .baseline_count = 1,
                      .baseline_index = index,
                      .warn_unjudged = true};
    verdict before = verdict_of(record, true);
    hardware_judge(record);
    speed_judge(record, &rules);
    record->verdict = verdict_of(record, true);
    require(record->verdict >= before);
    char *summary = summary_of(record);
    require(strlen(summary) <= SUMMARY_MAX_BYTES && fuzz_is_utf8(summary));
    free(summary);
    baseline_index_destroy(index);
    json_decref(limits);
}

/* Whatever text comes before them, the runs on the lines that follow are not lost. */
static void check_recovery(const char *text) {
    static const char line[] = "{\"schema\": 1, \"verdict\": \"wrong\", \"results\": []}";
    char *longer = xformat("%-*s\n%s\n%s\n%s\n", CONTENT_HEAD_BYTES, line, text, line, line);
    run_list runs = {0};
    /* A long text may hold enough bad records to have the file given up. */
    bool is_given_up = load_text(longer, strlen(longer), &runs) != STATUS_OK && strlen(text) > 1000;
    size_t wrong = 0;
    for (size_t i = 0; i < runs.count; i++)
        wrong += runs.items[i]->verdict == VERDICT_WRONG;
    require(wrong >= 3 || is_given_up);
    run_list_clear(&runs);
    free(longer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    check_recovery(text);
    run_list runs = {0};
    status outcome = load_text(text, size, &runs);
    free(text);
    require(outcome != STATUS_OK || runs.count > 0);
    if (outcome != STATUS_OK)
        fuzz_require_refusal(outcome, "");
    if (runs.count == 0)
        return 0;
    for (size_t i = 0; i < runs.count; i++)
        check_loaded(runs.items[i]);
    check_writers(runs.items, runs.count);
    check_comparison(&runs);
    /* Judging changes the results, whose values the runs of a list share. */
    run *judged = runs.items[runs.count - 1];
    for (size_t i = 0; i < judged->result_count; i++)
        run_replace_result(judged, judged->results[i], result_copy(judged->results[i]));
    check_judgement(judged, runs.items[0]);
    run_list_clear(&runs);
    return 0;
}
