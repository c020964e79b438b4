#include "judge/fleet/compare.h"

#include "judge/fleet/ages.h"
#include "judge/fleet/cards.h"
#include "judge/fleet/criteria.h"
#include "judge/fleet/expected_hosts.h"
#include "judge/fleet/history.h"
#include "judge/fleet/machines.h"
#include "judge/fleet/nodes.h"
#include "judge/fleet/reading.h"
#include "judge/fleet/tables.h"
#include "judge/fleet/unjudged.h"
#include "record/sign_off.h"

#include <stdlib.h>

static void add_run(void *into, const run *record, const char *file) {
    fleet_add(into, record, file);
}

static status read_fleet(const measure_context *context, const path_list *files, fleet *into) {
    status outcome = reading_visit(context, files, add_run, into);
    history_settle(into);
    return outcome;
}

static void judge(fleet *runs, fleet *baseline, const json_t *expected,
                  const compare_request *asked, run *record) {
    margins allowed = asked->allowed;
    if (runs->run_count == 0)
        fleet_report(record, NULL, NULL, VERDICT_INCOMPLETE, "missing",
                     "none of the files holds a measurement");
    fleet_report_faults(runs, record);
    spread *spreads = fleet_report_outliers(runs, allowed, record);
    compare_show_groups(runs, spreads, record);
    json_t *criteria = fleet_criteria(runs, baseline, spreads, asked);
    props_set(record->details, KEY_CRITERIA, criteria);
    free(spreads);
    if (baseline)
        compare_show_drift(fleet_report_drift(runs, baseline, allowed, record), record);
    else
        unjudged_report(runs, record);
    machines_report(runs, record);
    ages_report(runs, asked->max_age, record);
    history_show(runs, record);
    fleet_report_bits(runs, record);
    fleet_report_settings(runs, record);
    cards_identify(runs, record);
    nodes_list(runs, record);
    expected_hosts_report(runs, expected, record);
    compare_show_failing(runs, record);
    nodes_judge(record);
    if (expected)
        props_set(criteria, KEY_UNLISTED,
                  fleet_unlisted(json_object_get(record->details, KEY_NODES), expected));
    props_set_text(record->details, KEY_TITLE, asked->title);
}

status fleet_compare(const measure_context *context, const compare_request *asked) {
    json_t *expected = NULL;
    path_list files = {0}, earlier = {0};
    status outcome = STATUS_OK;
    if (asked->expected_hosts)
        outcome = expected_hosts_read(context, asked->expected_hosts, &expected);
    if (outcome == STATUS_OK)
        outcome = path_list_expand(&files, asked->paths);
    if (outcome == STATUS_OK && asked->baseline_paths)
        outcome = path_list_expand(&earlier, asked->baseline_paths);
    fleet *runs = fleet_create(), *baseline = earlier.count ? fleet_create() : NULL;
    if (outcome == STATUS_OK)
        outcome = read_fleet(context, &files, runs);
    if (outcome == STATUS_OK && baseline)
        outcome = read_fleet(context, &earlier, baseline);
    if (outcome == STATUS_OK)
        judge(runs, baseline, expected, asked, context->record);
    fleet_destroy(baseline);
    fleet_destroy(runs);
    path_list_clear(&earlier);
    path_list_clear(&files);
    json_decref(expected);
    return outcome;
}
