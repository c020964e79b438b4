#include "cli/invocation.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/output/atomic_file.h"
#include "cli/output/log.h"
#include "cli/output/message.h"
#include "cli/output/outputs.h"
#include "cli/output/progress.h"
#include "cli/output/stray_output.h"
#include "judge/conclusion.h"
#include "measure/journal.h"
#include "thread/stop.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#define DEFAULT_HANG_SECONDS 60.0

static run *begin_record(int count, char **words) {
    run *record = run_create();
    record->version = xstrdup(GEMMBENCH_VERSION);
    record->started = xstrdup(clock_utc().text);
    list_add(record->command, value_text("gemmbench"));
    for (int i = 1; i < count; i++)
        list_add(record->command, value_text(words[i]));
    struct utsname system;
    require_zero(uname(&system), "uname");
    props_set_text(record->host, KEY_NAME, system.nodename);
    props_set_text(record->host, KEY_KERNEL, system.release);
    props_set_text(record->host, KEY_ARCHITECTURE, system.machine);
    return record;
}

/* Whether the user left the choice of devices alone, or named every GPU. */
static bool selects_whole_host(const session *self) {
    const json_t *names = self->context.device_names;
    bool whole = !options_given(self->options, "device");
    for (size_t i = 0; i < json_array_size(names); i++)
        whole = whole || text_find("gpu,all", json_string_value(json_array_get(names, i))) >= 0;
    return whole;
}

static void note_request(const session *self, const command *chosen) {
    const options *given = self->options;
    json_t *details = self->context.record->details;
    props_set_text(details, KEY_SUBCOMMAND, chosen->name);
    props_set_bool(details, KEY_WHOLE_HOST, selects_whole_host(self));
    if (options_list(given, "seed"))
        props_set_int(details, KEY_SEED, options_int(given, "seed"));
    if (self->context.dry_run)
        props_set_bool(details, KEY_DRY_RUN, true);
}

static bool is_quiet(const session *self) {
    return self->silent || self->summary_only;
}

static bool keeps_to_one_screen(const session *self) {
    return self->fits_one_screen && self->table_place != TABLE_OUT_OF_SIGHT;
}

static void show_progress(void *context, size_t done, size_t total, const case_view *views,
                          size_t count) {
    const session *self = context;
    if (count == 0)
        progress_erase();
    else if (!is_quiet(self) && is_terminal(STDERR_FILENO))
        progress_draw(done, total, views, count);
    else if (!is_quiet(self) && !keeps_to_one_screen(self))
        log_progress(props_text(self->context.record->details, KEY_SUBCOMMAND), views, count);
}

/* A run that is short, or keeps to one screen, leaves the whole message to its table. Until then a
 * terminal's live view has the fault, and a log has it in brief if the run is long. Other runs
 * write it whole, unless it is a warning that the table will give in the same place. */
static void log_fault(void *context, const finding *found) {
    const session *self = context;
    if (is_quiet(self))
        return;
    bool is_long = self->context.refreshes;
    if (self->table_place == TABLE_OUT_OF_SIGHT || (is_long && !self->fits_one_screen)) {
        if (found->verdict == VERDICT_WARN && self->table_place == TABLE_WITH_ERRORS)
            log_finding_briefly(found, BRIEF_EACH_DEVICE);
        else
            log_finding(found);
    } else if (is_terminal(STDERR_FILENO) || is_long) {
        log_finding_briefly(found, is_terminal(STDERR_FILENO) ? BRIEF_PINNED : BRIEF_FIRST_DEVICE);
    }
}

/* A short run leaves the other formats alone until it ends, so that a monitor which reads one of
 * them does not see every routine check as incomplete for a moment. */
static void save_draft(void *context, const run *draft) {
    session *self = context;
    if (self->silent ||
        outputs_save_draft(self->outputs, draft, self->context.refreshes) == STATUS_OK ||
        self->refresh_has_failed)
        return;
    say("warning: %s; the run goes on, and will try again", error_text());
    self->refresh_has_failed = true;
}

static void attend_journal(void *context) {
    journal_attend(context);
}

static status start(session *self, const command *chosen) {
    const options *given = self->options;
    double hang = options_real(given, "hang-timeout");
    status outcome = watchdog_start(fmax(0, options_real(given, "deadline")),
                                    isnan(hang) ? DEFAULT_HANG_SECONDS : hang);
    if (outcome == STATUS_OK && !self->silent)
        outcome = outputs_open(given, self->context.record, &self->outputs);
    if (outcome != STATUS_OK)
        return outcome;
    if (self->outputs)
        self->table_place = outputs_table_place(self->outputs);
    if (chosen->measures) {
        stray_output_divert();
        watchdog_set_chore(attend_journal, &self->context);
    }
    outcome = chosen->run(self);
    watchdog_set_chore(NULL, NULL);
    progress_erase();
    stray_output_restore();
    return outcome;
}

static void summarize(run *record, const command *chosen) {
    if (chosen->summarize)
        chosen->summarize(record);
}

static void conclude(const session *self, const command *chosen, status outcome) {
    run *record = self->context.record;
    size_t own_findings = record->finding_count;
    /* The error becomes a finding of this run, which the table has unless it shows loaded ones. */
    bool table_has_it = self->table_place == TABLE_WITH_ERRORS && !self->loaded.count;
    if (conclusion_reach(record, chosen->measures, outcome) != STATUS_OK && !self->summary_only &&
        !table_has_it)
        say("%s", error_text());
    record->finished = xstrdup(clock_utc().text);
    summarize(record, chosen);
    if (is_quiet(self))
        return;
    bool judges_node = json_object_get(record->details, KEY_HEALTH) != NULL;
    if (self->table_place == TABLE_OUT_OF_SIGHT) {
        log_warnings(record);
        log_remaining_findings(record, judges_node ? own_findings : 0);
    }
    /* A run that judges its node has logged its errors as they happened. */
    if (self->table_place != TABLE_WITH_ERRORS && !judges_node)
        log_errors(record);
}

static status print_summary(const run *record) {
    char *line = text_printable(record->summary ? record->summary : verdict_name(record->verdict));
    puts(line);
    free(line);
    return stream_finish(stdout, "standard output");
}

/* Saves and prints the report, and returns whether both worked. The files come first, so that they
 * do not depend on whoever reads standard output. */
static bool deliver(session *self, const command *chosen) {
    size_t count = self->loaded.count ? self->loaded.count : 1;
    const run *const *runs =
        (const run *const *)(self->loaded.count ? self->loaded.items : &self->context.record);
    /* A dry run saves nothing, since it would replace an earlier result with none. */
    bool saved = self->context.dry_run || outputs_save(self->outputs, runs, count) == STATUS_OK;
    if (!saved) { /* What is printed may become a node's drain reason, so it must not say pass. */
        say("%s", error_text());
        conclusion_add_error(self->context.record, chosen->measures, STATUS_FAILED);
        summarize(self->context.record, chosen);
    }
    status printed = self->summary_only && !options_given(self->options, "output")
                         ? print_summary(self->context.record)
                         : outputs_print(self->outputs, runs, count);
    if (printed != STATUS_OK)
        say("%s", error_text());
    return saved && printed == STATUS_OK;
}

static int finish(session *self, const command *chosen, status outcome) {
    if (outcome == STATUS_USAGE) {
        say("%s", error_text());
        if (self->outputs && outputs_restore(self->outputs) != STATUS_OK)
            say("%s", error_text());
        return EXIT_USAGE;
    }
    /* A run that was stopped before it had read its baseline must not be saved over it. */
    if (outcome == STATUS_STOPPED && self->outputs && chosen->measures &&
        !json_object_get(self->context.record->details, KEY_KEPT_BASELINE))
        outputs_spare(self->outputs, options_text(self->options, "baseline"));
    conclude(self, chosen, outcome);
    bool delivered = self->silent || !self->outputs || deliver(self, chosen);
    return conclusion_exit_code(self->context.record, &self->loaded, delivered);
}

static void session_clear(session *self) {
    run_list_clear(&self->loaded);
    outputs_close(self->outputs);
    progress_unpin();
    log_forget();
    measure_context_clear(&self->context);
}

int invocation_run(const command *chosen, const options *given, int count, char **words) {
    static session self; /* a thread that was left behind may outlive this call */
    self = (session){
        .options = given,
        .context = shared_options_context(given),
        .silent = chosen->is_silent && chosen->is_silent(),
    };
    self.context.record = begin_record(count, words);
    self.context.observer = (measure_observer){say, show_progress, save_draft, log_fault, &self};
    note_request(&self, chosen);
    int code = finish(&self, chosen, start(&self, chosen));
    if (chosen->leave)
        code = chosen->leave(&self.context, code);
    if (!watchdog_abandoned())
        session_clear(&self);
    return code;
}
