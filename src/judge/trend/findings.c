#include "judge/trend/findings.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "judge/node/summary.h"
#include "judge/thresholds.h"
#include "judge/trend/counters.h"
#include "record/hosts.h"
#include "record/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_NAMED = 3,        /* devices in one message */
    MOST_FINDINGS = 50000, /* Like the bounds of the tables, this lets a saved trend load again. */
};

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

static utc_text day_of(double time) {
    utc_text day = clock_utc_of(time);
    day.text[strlen("2026-01-01")] = '\0';
    return day;
}

static char *name_of(const trend_device *device) {
    char *name = xstrdup(device->last->host);
    text_append(&name, " ", device->last->id);
    return name;
}

/* Adds a warning, and frees the message. `about` may be NULL. */
static finding *warn(run *into, const trend_visit *about, const char *kind, char *message) {
    finding *added =
        run_add_finding(into, VERDICT_WARN, kind, about ? about->id : NULL, "%s", message);
    xreplace(&added->host, about && !about->is_job ? about->host : NULL);
    if (about)
        props_set_text(added->details, KEY_IDENTITY, about->identity);
    free(message);
    return added;
}

static void set_facts(finding *found, const char *what, const char *cause_name, double since) {
    props_set_text(found->details, "quantity", what);
    props_set_text(found->details, KEY_CAUSE, cause_name);
    props_set_text(found->details, KEY_SINCE, clock_utc_of(since).text);
}

static double percent_lost(const loss *lost) {
    return -100 * expm1(-lost->fit.loss);
}

/* A decline starts from the last good run, and a step is first seen in the next. */
static double start_of(const loss *lost) {
    return lost->shape.is_step ? lost->shape.first_bad : lost->shape.last_good;
}

/* The levels are left out for a fleet and for a mean of cases, where they are only relative. */
static char *describe_loss(const loss *lost, quantity which, bool is_own) {
    double before = lost->fit.level, after = before - lost->fit.loss;
    const char *title = lost->what ? lost->what->title : "all cases together";
    char *text = which == QUANTITY_RATE
                     ? xformat("the rate of %s fell %.1f%%", title, percent_lost(lost))
                     : xformat("the temperature in %s rose %.0f C", title, lost->fit.loss);
    char *levels = !is_own || !lost->what ? NULL
                   : which == QUANTITY_RATE
                       ? xformat("(%s to %s)",
                                 format_rate_beside(exp(before), exp(after), lost->what->unit).text,
                                 format_rate(exp(after), lost->what->unit).text)
                       : xformat("(%.0f to %.0f C)", -before, -after);
    char *when =
        xformat(lost->shape.is_step ? "in one step, first seen on %s" : "steadily since %s",
                day_of(start_of(lost)).text);
    char *others = lost->cases > 1 ? xformat("and so did %zu more case%s", lost->cases - 1,
                                             plural(lost->cases - 1))
                                   : NULL;
    text_append(&text, " ", levels);
    text_append(&text, " ", when);
    text_append(&text, ", ", others);
    free(others);
    free(when);
    free(levels);
    return text;
}

/* Returns what the sensors blame in a visit, for one case or, if `what` is NULL, for any. */
static cause cause_in(const trend_visit *visit, const trend_case *what, cause otherwise) {
    cause found = otherwise;
    for (size_t i = 0; i < visit->figure_count; i++)
        if (what ? visit->figures[i].what == what : visit->figures[i].cause > CAUSE_NO_SENSORS)
            found = visit->figures[i].cause;
    return found;
}

/* A cause that was there before the loss does not explain it. */
static cause new_cause(const trend_device *device, const loss *lost) {
    cause before = CAUSE_UNKNOWN, after = CAUSE_UNKNOWN;
    for (const trend_visit *visit = device->visits; visit <= device->last; visit++) {
        cause *kept = visit->started <= lost->shape.last_good ? &before : &after;
        *kept = cause_in(visit, lost->what, *kept);
    }
    return after == before || after <= CAUSE_NO_SENSORS ? CAUSE_UNKNOWN : after;
}

/* Adds what else has changed since the last good run. */
static void append_circumstances(char **text, const trend_device *device, const loss *lost) {
    const trend_visit *good = device->visits, *now = device->last;
    while (good < now && good[1].started <= lost->shape.last_good)
        good++;
    char *moved = good->host != now->host || good->id != now->id
                      ? xformat("it was then %s %s", good->host, good->id ? good->id : "")
                      : NULL;
    char *driver = good->driver && now->driver && good->driver != now->driver
                       ? xformat("its driver went from %s to %s", good->driver, now->driver)
                       : NULL;
    text_append(text, "; ", moved);
    text_append(text, "; ", driver);
    free(driver);
    free(moved);
}

static void set_loss_facts(finding *found, const loss *lost, quantity which, cause why) {
    bool is_rate = which == QUANTITY_RATE;
    set_facts(found, is_rate ? KEY_RATE : KEY_TEMPERATURE_C, cause_describe(why)->name,
              start_of(lost));
    props_set_text(found->details, KEY_CASE, lost->what ? lost->what->title : NULL);
    props_set_text(found->details, "course", lost->shape.is_step ? "step" : "steady");
    props_set_real(found->details, is_rate ? KEY_SHORTFALL_PERCENT : "rise_c",
                   is_rate ? percent_lost(lost) : lost->fit.loss);
}

static void report_loss(const trend_device *device, quantity which, run *into) {
    const loss *lost = &device->losses[which];
    cause why = which == QUANTITY_RATE ? new_cause(device, lost) : CAUSE_HEAT;
    if (why == CAUSE_UNKNOWN && device->losses[QUANTITY_HEAT].shape.is_found)
        why = CAUSE_HEAT;
    char *text = describe_loss(lost, which, true);
    append_circumstances(&text, device, lost);
    if (which == QUANTITY_RATE && why != CAUSE_UNKNOWN)
        text_append(&text, "; likely cause: ", cause_describe(why)->words);
    text_append(&text, "; ",
                why == CAUSE_UNKNOWN
                    ? "run gemmbench check --level full on it, and look for what changed then"
                    : cause_describe(why)->remedy);
    set_loss_facts(warn(into, device->last, which == QUANTITY_RATE ? "drift" : "health", text),
                   lost, which, why);
}

static void report_growth(const trend_device *device, counter_kind which, run *into) {
    const growth *grown = &device->growths[which];
    const counter_text *text = counter_describe(which);
    finding *added =
        warn(into, device->last, "health",
             xformat("its %s have grown by %.0f, starting with the run of %s; %s", text->words,
                     grown->amount, day_of(grown->since).text, text->remedy));
    set_facts(added, text->key, text->cause, grown->since);
    props_set_real(added->details, "growth", grown->amount);
}

static void report_faults(const trend_device *device, run *into) {
    const trend_visit *worst = device->worst;
    char *text = xformat(
        "%s%sthe run of %s %s (%s): %.300s; %zu of its %zu run%s had a fault; gemmbench compare "
        "says "
        "whether that still stands",
        worst->is_job ? worst->host : "", worst->is_job ? ": " : "", day_of(worst->started).text,
        worst->verdict == VERDICT_WRONG  ? "gave a wrong answer"
        : worst->verdict == VERDICT_FAIL ? "failed"
                                         : "was incomplete",
        worst->file, worst->fault, device->fault_count, device->count, plural(device->count));
    finding *added = warn(into, device->last, worst->fault_kind, text);
    set_facts(added, KEY_VERDICT, "bad_run", worst->started);
    props_set_text(added->details, "run_verdict", verdict_name(worst->verdict));
    props_set_text(added->details, KEY_FILE, worst->file);
}

char *trend_shared_text(const shared_loss *shared) {
    char *change_text = describe_loss(&shared->loss, shared->quantity, false);
    char *text = xformat(
        "across %zu devices (%s%s%s), %s; %s", shared->devices,
        shared->model ? shared->model : "of unknown model", shared->host ? " on " : "",
        shared->host ? shared->host : "", change_text,
        shared->quantity == QUANTITY_RATE
            ? "look for what they share, such as a driver, a library, a power limit or the cooling"
            : "a warmer room would do that, and so would a fault in the cooling that they share");
    free(change_text);
    return text;
}

static bool lacks_runs(const trend_device *device) {
    return device->last->id && !device->is_judged;
}

/* Returns a new list of the names of the devices that pass a test. */
static json_t *names_where(const trend *self, bool (*test)(const trend_device *)) {
    json_t *names = json_array();
    for (size_t i = 0; i < self->device_count; i++) {
        char *name = test(&self->devices[i]) ? name_of(&self->devices[i]) : NULL;
        if (name)
            list_add(names, value_text(name));
        free(name);
    }
    return names;
}

static void report_lack(const trend *self, run *into) {
    json_t *names = names_where(self, lacks_runs);
    char *some = hosts_phrase(names, MOST_NAMED);
    if (json_array_size(names))
        props_set_text(warn(into, NULL, "missing",
                            xformat("too few runs to tell the trend of %s: it takes %d runs with "
                                    "the rate of one case; save each with --save runs/%%h-%%t.json",
                                    some, TREND_LEAST_RUNS))
                           ->details,
                       KEY_CAUSE, "too_few_runs");
    free(some);
    json_decref(names);
}

static void report_undated(const undated_run *left_out, run *into) {
    finding *added = warn(
        into, NULL, "config",
        xformat("%s is left out, with its verdict of %s, because its date (%.40s) is not credible; "
                "check that host's clock",
                left_out->file, verdict_name(left_out->verdict),
                left_out->started ? left_out->started : "none"));
    xreplace(&added->host, left_out->host);
    props_set_text(added->details, KEY_CAUSE, "no_credible_date");
    props_set_text(added->details, KEY_FILE, left_out->file);
}

void trend_report(const trend *self, const history *runs, run *into) {
    for (const shared_loss *each = self->shared; each && each < self->shared + self->shared_count;
         each++)
        if (each->quantity == QUANTITY_RATE) {
            finding *added = warn(into, NULL, "drift", trend_shared_text(each));
            set_loss_facts(added, &each->loss, QUANTITY_RATE, CAUSE_UNKNOWN);
            props_set_text(added->details, KEY_CAUSE, "shared");
        }
    size_t left_out = 0;
    for (size_t i = 0; i < self->device_count; i++) {
        const trend_device *device = &self->devices[i];
        if (into->finding_count >= MOST_FINDINGS) {
            left_out += device_is_worse(device) || device->worst;
            continue;
        }
        for (quantity which = 0; which < QUANTITY_COUNT; which++)
            if (device->losses[which].shape.is_found)
                report_loss(device, which, into);
        for (counter_kind which = 0; which < COUNTER_COUNT; which++)
            if (device->growths[which].is_found)
                report_growth(device, which, into);
        if (device->worst)
            report_faults(device, into);
    }
    report_lack(self, into);
    for (size_t i = 0; i < runs->undated_count; i++)
        if (into->finding_count < MOST_FINDINGS)
            report_undated(&runs->undated[i], into);
        else
            left_out++;
    if (left_out)
        warn(into, NULL, "missing",
             xformat("%zu more devices or undated runs have findings, past the limit of %d; give "
                     "trend fewer hosts at a time",
                     left_out, MOST_FINDINGS));
    if (!self->device_count)
        warn(into, NULL, "missing",
             xstrdup("none of the files holds a dated measurement of a device"))
            ->verdict = VERDICT_INCOMPLETE;
}

static bool has_fault(const trend_device *device) {
    return device->worst;
}

static bool is_last_low(const trend_device *device) {
    return device->is_last_low;
}

/* Returns the words with as many of the devices' names as fit, or NULL if none passes the test. */
static char *naming(const trend *self, const char *words, bool (*test)(const trend_device *)) {
    json_t *names = names_where(self, test);
    size_t count = json_array_size(names);
    char *line = count ? xformat("%s %zu device%s", words, count, plural(count)) : NULL;
    for (size_t shown = 1; shown <= count; shown++) {
        char *phrase = hosts_phrase(names, shown), *longer = xformat("%s %s", words, phrase);
        bool fits = strlen(longer) <= SUMMARY_MAX_BYTES;
        if (fits)
            xreplace(&line, longer);
        free(longer);
        free(phrase);
        if (!fits)
            break;
    }
    json_decref(names);
    return line;
}

static char *shared_summary(const trend *self, quantity which) {
    for (size_t i = 0; i < self->shared_count; i++) {
        const shared_loss *each = &self->shared[i];
        if (each->quantity == which)
            return which == QUANTITY_RATE
                       ? xformat("%zu devices have become %.1f%% slower together", each->devices,
                                 percent_lost(&each->loss))
                       : xformat("no one device is getting worse, but %zu run %.0f C warmer",
                                 each->devices, each->loss.fit.loss);
    }
    return NULL;
}

char *trend_summary(const trend *self, const run *record) {
    char *line = naming(self, "getting worse:", device_is_worse);
    line = line ? line : shared_summary(self, QUANTITY_RATE);
    line = line ? line : naming(self, "a run had a fault on", has_fault);
    line = line ? line : naming(self, "no lasting loss, but the last run was slow on", is_last_low);
    line = line ? line : naming(self, "too few runs to tell for", lacks_runs);
    line = line ? line : shared_summary(self, QUANTITY_HEAT);
    if (!line)
        line = xstrdup(!self->device_count ? "there is no history to judge"
                       : verdict_of(record, false) == VERDICT_PASS
                           ? "no device is getting worse"
                           : "no device is getting worse in the runs that could be used");
    char *safe = text_printable(line);
    free(line);
    return safe;
}
