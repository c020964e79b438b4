#include "report/report.h"
#include "cli/command.h"
#include "record/load.h"
#include "record/verdict.h"

/* Files that cannot be read become the findings of one more run. */
static status load_all(const path_list *files, run_list *runs) {
    run *unreadable = run_create();
    for (size_t i = 0; i < files->count; i++)
        if (load_file(files->items[i], runs) != STATUS_OK)
            run_add_finding(unreadable, VERDICT_INCOMPLETE, "unreadable", NULL, "%s", error_text());
    if (runs->count && unreadable->finding_count) {
        /* Some formats have no place for a finding. */
        for (size_t i = 0; i < unreadable->finding_count; i++)
            say("%s", unreadable->findings[i]->message);
        run_list_add(runs, unreadable);
        return STATUS_OK;
    }
    status outcome = STATUS_OK;
    if (unreadable->finding_count)
        outcome = fail(STATUS_USAGE, "%s%s", unreadable->findings[0]->message,
                       unreadable->finding_count > 1 ? "; nor can any other file be read" : "");
    run_destroy(unreadable);
    return outcome;
}

static int leave_by_saved_verdict(session *self, int exit_code) {
    const run *const *runs = (const run *const *)self->loaded;
    int saved = verdict_exit_code(runs_verdict(runs, self->loaded_count));
    return saved && exit_code <= 128 ? saved : exit_code;
}

static status report_run(session *self) {
    path_list files = {0};
    run_list runs = {0};
    status outcome = path_list_expand(&files, self->options->operands);
    if (outcome == STATUS_OK)
        outcome = load_all(&files, &runs);
    path_list_clear(&files);
    self->loaded = runs.items;
    self->loaded_count = runs.count;
    self->leave = outcome == STATUS_OK ? leave_by_saved_verdict : NULL;
    return outcome;
}

static const axis *const tables[] = {output_options, NULL};

const command report_command = {
    .name = "report",
    .order = 120,
    .summary = "show saved runs in another format",
    .operands = "PATH...",
    .description =
        "Reads result files, and every *.json below a folder, and writes them as one report.\n"
        "It measures and judges nothing: the exit code is that of the worst saved verdict.",
    .examples = "gemmbench report run.json\n"
                "gemmbench report runs/ --save fleet.html --save fleet.csv\n"
                "gemmbench report run.json --output prom",
    .tables = tables,
    .run = report_run,
};
