/* Writes JUnit XML for a CI system, with one test case for each host. The cases with a <failure>
 * are the hosts that runs_failing_hosts lists. What fails a run but blames no one host is an
 * <error> in a case of its own, so the report is red whenever the verdict is. A host passes only if
 * a run vouches for it, and is skipped otherwise. */
#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "record/excerpt.h"
#include "record/hosts.h"
#include "record/sign_off.h"
#include "report/markup.h"
#include "report/writers.h"

#include <math.h>
#include <stdlib.h>

/* No host's name has a bracket. */
#define NO_HOST "(no single host)"

typedef struct test_case {
    const char *name;
    bool is_hostless;
    verdict outcome; /* the worst of its lines */
    char *worst;     /* the first line with that verdict */
    json_t *lines;   /* Its keys are the lines, each once. */
    json_t *commands;
    bool is_measured;
    bool is_in_doubt; /* A link or a job of this host failed, and no host was blamed. */
    double seconds;
} test_case;

typedef struct test_suite {
    json_t *names, *positions; /* the hosts in order, and the position of each name */
    test_case *cases;          /* The last is for what belongs to no single host. */
    size_t count;
} test_suite;

static test_case *case_of(const test_suite *self, const char *host) {
    char *name = host ? text_valid(host) : NULL;
    int64_t last = (int64_t)self->count - 1;
    test_case *found = &self->cases[name ? props_int(self->positions, name, last) : last];
    free(name);
    return found;
}

static void add_line(test_case *self, verdict outcome, const char *device_id, const char *text) {
    char *raw = NULL;
    text_append(&raw, ": ", verdict_name(outcome));
    text_append(&raw, ": ", device_id);
    text_append(&raw, ": ", text);
    char *line = text_printable(raw);
    props_set_bool(self->lines, line, true);
    if (outcome > self->outcome) {
        self->outcome = outcome;
        xreplace(&self->worst, line);
    }
    free(line);
    free(raw);
}

/* Returns whether a finding fails a link. Both ends of such a link are in doubt, and so are the
 * hosts that a comparison lists for a job's failure. */
static bool add_findings(const test_suite *self, const run *record) {
    bool fails_link = false;
    for (size_t i = 0; i < record->finding_count; i++) {
        const finding *found = record->findings[i];
        const char *peer = props_text(found->details, KEY_PEER);
        const json_t *job_hosts = json_object_get(found->details, KEY_JOB_HOSTS);
        char *text = xstrdup(found->message);
        text_append(&text, ". ", props_text(found->details, KEY_REMEDY));
        add_line(case_of(self, finding_blamed_host(record, found)), found->verdict, found->device,
                 text);
        free(text);
        for (size_t j = 0; j < json_array_size(job_hosts); j++)
            case_of(self, json_string_value(json_array_get(job_hosts, j)))->is_in_doubt = true;
        if (peer && found->verdict > VERDICT_WARN) {
            case_of(self, found->host)->is_in_doubt = case_of(self, peer)->is_in_doubt = true;
            fails_link = true;
        }
    }
    return fails_link;
}

/* A wrong result usually has a finding of its own, which need not be repeated. */
static bool is_unreported_fault(const run *record, const result *item) {
    for (size_t i = 0; item->status == RESULT_WRONG && i < record->finding_count; i++)
        if (record->findings[i]->verdict == VERDICT_WRONG &&
            result_is_on(item, record->findings[i]->device))
            return false;
    return item->status == RESULT_ERROR || item->status == RESULT_WRONG;
}

/* Returns whether any result was measured. A result's fault goes to `at_fault`, unless that is
 * NULL, and its warnings go to `own`. */
static bool add_results(const run *record, test_case *own, test_case *at_fault) {
    bool is_measured = false;
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        is_measured |= each->status == RESULT_OK;
        for (size_t j = 0; j < json_array_size(each->warnings); j++)
            add_line(own, VERDICT_WARN, each->device,
                     json_string_value(json_array_get(each->warnings, j)));
        if (at_fault && is_unreported_fault(record, each)) {
            char *text = xstrdup(each->benchmark);
            text_append(&text, ": ", each->reason);
            add_line(at_fault, each->status == RESULT_WRONG ? VERDICT_WRONG : VERDICT_INCOMPLETE,
                     each->device, text);
            free(text);
        }
    }
    return is_measured;
}

/* A sign-off's reservations and an excerpt's notes limit a pass, but are not findings. */
static void add_reservations(const test_suite *self, const run *record) {
    json_t *each;
    size_t position;
    json_array_foreach (json_object_get(record->details, KEY_NODES), position, each)
        for (node_gap gap = 0; gap < GAP_MEMORY; gap++) {
            json_t *cases =
                json_object_get(json_object_get(each, KEY_UNCHECKED), node_gap_name(gap));
            if (!cases)
                continue;
            char *text = xformat("not fully checked (%s)", node_gap_name(gap));
            char *names = list_join(cases, ", ");
            text_append(&text, ": ", names);
            add_line(case_of(self, props_text(each, KEY_HOST)), VERDICT_WARN, NULL, text);
            free(names);
            free(text);
        }
    const json_t *facts = excerpt_facts(record);
    json_array_foreach (json_object_get(facts, KEY_NOTES), position, each)
        add_line(case_of(self, run_host(record)), VERDICT_WARN, props_text(facts, KEY_DEVICE),
                 json_string_value(each));
}

static void add_run(const test_suite *self, const run *record) {
    json_t *hosts = run_covered_hosts(record), *failing = runs_failing_hosts(&record, 1);
    test_case *own = case_of(self, run_spans_hosts(record) ? NULL : run_host(record));
    /* This case answers for the run's verdict, unless findings have put the blame elsewhere. */
    test_case *at_fault = NULL;
    if (json_array_size(failing) == 0)
        at_fault = case_of(self, NULL);
    else if (list_has(failing, own->name))
        at_fault = own;
    bool is_placed = add_findings(self, record) || json_array_size(failing) > 0;
    bool doubts_all = run_spans_hosts(record) && record->verdict > VERDICT_WARN && !is_placed;
    bool is_measured = add_results(record, own, at_fault);
    add_reservations(self, record);
    if (at_fault && record->verdict > VERDICT_WARN && at_fault->outcome <= VERDICT_WARN)
        add_line(at_fault, record->verdict, NULL,
                 record->summary ? record->summary : "the run gives no reason for its verdict");
    is_measured |= props_is(record->details, KEY_SUBCOMMAND, SUBCOMMAND_COMPARE);
    const char *command = props_text(record->details, KEY_SUBCOMMAND);
    double seconds = fmax(0, clock_parse(record->finished) - clock_parse(record->started));
    /* The position after the last host gives NULL, which is the case without a host. */
    for (size_t i = 0; i <= json_array_size(hosts); i++) {
        test_case *each = case_of(self, json_string_value(json_array_get(hosts, i)));
        if (command && *command)
            list_add_once(each->commands, command);
        each->is_measured |= is_measured;
        each->is_in_doubt |= doubts_all;
        each->seconds += record->result_count ? seconds : 0;
    }
    json_decref(failing);
    json_decref(hosts);
}

static void add_names(json_t *set, json_t *taken) {
    for (size_t i = 0; i < json_array_size(taken); i++)
        props_set_bool(set, json_string_value(json_array_get(taken, i)), true);
    json_decref(taken);
}

static test_suite suite_create(const run *const *runs, size_t count) {
    json_t *set = json_object();
    for (size_t i = 0; i < count; i++)
        add_names(set, run_covered_hosts(runs[i]));
    add_names(set, runs_failing_hosts(runs, count));
    test_suite self = {.names = hosts_in_order(set), .positions = set};
    self.count = json_array_size(self.names) + 1;
    self.cases = xcalloc(self.count, sizeof *self.cases);
    for (size_t i = 0; i < self.count; i++) {
        const char *name = json_string_value(json_array_get(self.names, i));
        self.cases[i] = (test_case){.name = name ? name : NO_HOST,
                                    .is_hostless = !name,
                                    .lines = json_object(),
                                    .commands = json_array()};
        if (name)
            props_set_int(set, name, (int64_t)i);
    }
    return self;
}

static void suite_clear(test_suite *self) {
    for (size_t i = 0; i < self->count; i++) {
        free(self->cases[i].worst);
        json_decref(self->cases[i].lines);
        json_decref(self->cases[i].commands);
    }
    free(self->cases);
    json_decref(self->names);
    json_decref(self->positions);
}

/* Returns why a case that has not failed is no pass either, or NULL. */
static const char *why_skipped(const test_case *self) {
    if (self->outcome > VERDICT_WARN)
        return NULL;
    if (self->is_in_doubt)
        return "a link or a job of this host failed, and no single host is to blame";
    return self->is_measured ? NULL : "nothing was measured";
}

static void put_attribute(FILE *out, const char *name, const char *value) {
    char *safe = text_printable(value);
    fprintf(out, " %s=\"", name);
    markup_put_text(out, safe);
    fputc('"', out);
    free(safe);
}

static void put_lines(FILE *out, const test_case *self, const char *tag) {
    const char *line;
    json_t *unused;
    fputc('>', out);
    json_object_foreach (self->lines, line, unused) {
        markup_put_text(out, line);
        fputc('\n', out);
    }
    fprintf(out, "</%s>\n", tag);
}

/* The class names the command, so that a host's check and its burn are two tests. */
static void put_case(FILE *out, const test_case *self) {
    char *class_name = xstrdup("gemmbench"), *commands = list_join(self->commands, "+");
    text_append(&class_name, ".", commands);
    fputs("    <testcase", out);
    put_attribute(out, "classname", class_name);
    put_attribute(out, "name", self->name);
    fprintf(out, " time=\"%.0f\">\n", self->seconds);
    if (why_skipped(self))
        fprintf(out, "      <skipped message=\"%s\"/>\n", why_skipped(self));
    if (self->outcome > VERDICT_WARN) {
        const char *tag = self->is_hostless ? "error" : "failure";
        fprintf(out, "      <%s type=\"%s\"", tag, verdict_name(self->outcome));
        put_attribute(out, "message", self->worst);
        put_lines(out, self, tag);
    } else if (json_object_size(self->lines) > 0) {
        fputs("      <system-out", out);
        put_lines(out, self, "system-out");
    }
    fputs("    </testcase>\n", out);
    free(commands);
    free(class_name);
}

static void put_suite(FILE *out, const test_suite *self) {
    const test_case *hostless = case_of(self, NULL);
    size_t errors = hostless->outcome > VERDICT_WARN, failures = 0, skipped = 0;
    size_t shown = self->count - (!errors && self->count > 1);
    for (const test_case *each = self->cases; each < self->cases + shown; each++) {
        failures += each != hostless && each->outcome > VERDICT_WARN;
        skipped += why_skipped(each) != NULL;
    }
    char *counts = xformat("name=\"gemmbench\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
                           shown, failures, errors);
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
            "  <testsuite %s skipped=\"%zu\">\n",
            counts, counts, skipped);
    for (size_t i = 0; i < shown; i++)
        put_case(out, &self->cases[i]);
    /* Warnings that belong to no host need no case of their own. */
    if (shown < self->count && json_object_size(hostless->lines) > 0) {
        fputs("    <system-out", out);
        put_lines(out, hostless, "system-out");
    }
    fputs("  </testsuite>\n</testsuites>\n", out);
    free(counts);
}

status write_junit(FILE *out, const run *const *runs, size_t count, const report_style *style) {
    (void)style;
    test_suite self = suite_create(runs, count);
    for (size_t i = 0; i < count; i++)
        add_run(&self, runs[i]);
    put_suite(out, &self);
    suite_clear(&self);
    return STATUS_OK;
}
