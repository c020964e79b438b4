#include "judge/fleet/reading.h"

#include "base/text.h"
#include "record/loader.h"

typedef struct reading {
    run_visitor *visit;
    void *state;
} reading;

static bool is_made_from_other_runs(const run *record) {
    const char *command = props_text(record->details, KEY_SUBCOMMAND);
    return command &&
           text_find(SUBCOMMAND_COMPARE "," SUBCOMMAND_VERSUS "," SUBCOMMAND_TREND, command) >= 0;
}

static const char *visit_run(void *state, run *taken, const run_origin *origin) {
    const reading *job = state;
    bool is_used = !is_made_from_other_runs(taken);
    if (is_used)
        job->visit(job->state, taken, origin->name);
    run_destroy(taken);
    return is_used ? NULL : "made from other runs";
}

status reading_visit(const measure_context *context, const path_list *files, run_visitor *visit,
                     void *state) {
    reading job = {visit, state};
    omissions left_out = {0};
    status outcome =
        loader_read(files, &(loader_client){.take = visit_run, .state = &job}, &left_out);
    if (outcome == STATUS_OK)
        omissions_report(&left_out, context->observer.notify, context->record);
    omissions_clear(&left_out);
    return outcome;
}
