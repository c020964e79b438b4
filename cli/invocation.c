#include "cli/invocation.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/output/atomic_file.h"
#include "cli/output/outputs.h"
#include "cli/output/progress.h"
#include "cli/output/stray_output.h"
#include "judge/node/hardware.h"
#include "record/verdict.h"
#include "thread/stop.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>
#include <sys/utsname.h>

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
    props_set_text(record->host, "kernel", system.release);
    props_set_text(record->host, "architecture", system.machine);
    return record;
}

/* Whether the user left the choice of devices alone, or named every GPU. */
static bool selects_whole_host(const options *given) {
    json_t *names = shared_device_names(given);
    bool whole = !options_given(given, "device");
    for (size_t i = 0; i < json_array_size(names); i++)
        whole = whole || text_find("gpu,all", json_string_value(json_array_get(names, i))) >= 0;
    json_decref(names);
    return whole;
}

static void show_progress(void *context, size_t done, size_t total, const case_view *views,
                          size_t count) {
    const session *self = context;
    if (!self->silent && !self->summary_only)
        progress_draw(done, total, views, count);
}

static void save_unfinished(void *context, const run *unfinished) {
    session *self = context;
    if (self->silent || outputs_save(self->outputs, &unfinished, 1) == STATUS_OK ||
        self->save_has_failed)
        return;
    say("warning: %s; the run goes on, and will try again", error_text());
    self->save_has_failed = true;
}

static status start(session *self, const command *chosen) {
    const options *given = self->options;
    props_set_text(self->record->details, KEY_SUBCOMMAND, chosen->name);
    props_set_bool(self->record->details, KEY_WHOLE_HOST, selects_whole_host(given));
    if (options_list(given, "seed"))
        props_set_int(self->record->details, KEY_SEED, options_int(given, "seed"));
    if (self->dry_run)
        props_set_bool(self->record->details, KEY_DRY_RUN, true);
    double hang = options_real(given, "hang-timeout");
    status outcome = watchdog_start(fmax(0, options_real(given, "deadline")),
                                    isnan(hang) ? DEFAULT_HANG_SECONDS : hang);
    if (outcome == STATUS_OK && !self->silent)
        outcome = outputs_open(given, run_host(self->record), &self->outputs);
    if (outcome != STATUS_OK)
        return outcome;
    if (chosen->measures)
        stray_output_divert();
    outcome = chosen->run(self);
    progress_erase();
    stray_output_restore();
    return outcome;
}

/* Says a line once, however many cases it holds for. Takes over `line`. */
static void say_once(json_t *said, char *line) {
    char *key = text_valid(line);
    if (!json_object_get(said, key))
        say("%s", line);
    props_set_bool(said, key, true);
    free(key);
    free(line);
}

static void say_troubles(const run *record) {
    json_t *said = json_object();
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        for (size_t j = 0; j < json_array_size(each->warnings); j++)
            say_once(said, xformat("warning: %s: %s", each->device,
                                   json_string_value(json_array_get(each->warnings, j))));
        if (each->status == RESULT_ERROR || each->status == RESULT_WRONG)
            say_once(said, xformat("%s: %s on %s: %s", result_status_name(each->status),
                                   each->benchmark, each->device, each->reason));
    }
    json_decref(said);
}

/* Makes the last error a finding. A host that only reads files is not one to exclude for it. */
static void add_error(run *record, const command *chosen, bool wrong) {
    finding *added = run_add_finding(record, wrong ? VERDICT_WRONG : VERDICT_INCOMPLETE,
                                     wrong ? "wrong" : "missing", NULL, "%s", error_text());
    if (!chosen->measures && json_array_size(record->devices) == 0)
        xreplace(&added->host, NULL);
}

static void set_verdict(session *self, const command *chosen) {
    self->record->verdict = verdict_of(self->record, chosen->measures && !self->dry_run);
    if (chosen->summarize)
        chosen->summarize(self->record);
}

static void judge(session *self, const command *chosen, status outcome) {
    run *record = self->record;
    if (chosen->measures && !json_object_get(record->details, KEY_HEALTH))
        hardware_warn_of_throttling(record);
    if (outcome == STATUS_OK && stop_signal())
        outcome = fail(STATUS_STOPPED, "stopped by signal %d", stop_signal());
    if (outcome != STATUS_OK) {
        add_error(record, chosen, outcome == STATUS_WRONG);
        if (!self->summary_only)
            say("%s", error_text());
    }
    record->finished = xstrdup(clock_utc().text);
    set_verdict(self, chosen);
    if (!self->silent && !self->summary_only)
        say_troubles(record);
}

static status print_summary(const run *record) {
    char *line = text_printable(record->summary ? record->summary : verdict_name(record->verdict));
    puts(line);
    free(line);
    return stream_finish(stdout, "standard output");
}

/* Files come first: they must not depend on a reader of standard output. */
static bool deliver(session *self, const command *chosen) {
    const run *const *runs = (const run *const *)(self->loaded ? self->loaded : &self->record);
    size_t count = self->loaded ? self->loaded_count : 1;
    /* A dry run would replace an earlier result with none. */
    bool saved = self->dry_run || outputs_save(self->outputs, runs, count) == STATUS_OK;
    if (!saved) { /* what is printed may become a drain reason, and must not say pass */
        say("%s", error_text());
        add_error(self->record, chosen, false);
        set_verdict(self, chosen);
    }
    status printed = self->summary_only && !options_given(self->options, "output")
                         ? print_summary(self->record)
                         : outputs_print(self->outputs, runs, count);
    if (printed != STATUS_OK)
        say("%s", error_text());
    return saved && printed == STATUS_OK;
}

static int finish(session *self, const command *chosen, status outcome) {
    if (outcome == STATUS_USAGE) {
        say("%s", error_text());
        return EXIT_USAGE;
    }
    judge(self, chosen, outcome);
    verdict final = self->record->verdict;
    if (!self->silent && self->outputs && !deliver(self, chosen) && final < VERDICT_INCOMPLETE)
        final = VERDICT_INCOMPLETE;
    return stop_signal() ? 128 + stop_signal() : verdict_exit_code(final);
}

static void session_clear(session *self) {
    for (size_t i = 0; i < self->loaded_count; i++)
        run_destroy(self->loaded[i]);
    free(self->loaded);
    outputs_close(self->outputs);
    measure_context_clear(&self->measuring);
}

int invocation_run(const command *chosen, const options *given, int count, char **words) {
    static session self; /* a thread that was left behind may outlive this call */
    self = (session){
        .options = given,
        .record = begin_record(count, words),
        .measuring = shared_options_context(given),
        .dry_run = options_given(given, "dry-run"),
        .silent = chosen->is_silent && chosen->is_silent(),
    };
    self.measuring.record = self.record;
    self.measuring.observer = (measure_observer){say, show_progress, save_unfinished, &self};
    int code = finish(&self, chosen, start(&self, chosen));
    if (chosen->leave)
        code = chosen->leave(&self.measuring, code);
    if (self.leave)
        code = self.leave(&self, code);
    if (!watchdog_abandoned())
        session_clear(&self);
    return code;
}
