#include "report/layout/evidence/evidence.h"

#include "base/alloc.h"
#include "base/text.h"
#include "record/excerpt.h"
#include "record/field.h"
#include "report/layout/evidence/parts.h"
#include "report/layout/faults.h"
#include "report/layout/rows.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RUNS = 8, MOST_COMMANDS = 3, COMMAND_COLUMNS = 88 };

typedef struct paper {
    page *page;
    const run *const *runs;
    size_t count;
    /* The identity, the counters and the rates are those of this run, the newest of the worst. */
    const run *main;
    const json_t *facts;
    const char *noun; /* "GPU" or "CPU" */
    verdict verdict;
} paper;

bool evidence_is_of_one_device(const run *const *runs, size_t count) {
    const char *identity = count ? props_text(excerpt_facts(runs[0]), KEY_IDENTITY) : NULL;
    for (size_t i = 0; identity && i < count; i++) {
        const json_t *facts = excerpt_facts(runs[i]);
        if (facts ? !props_is(facts, KEY_IDENTITY, identity) || !props_text(facts, KEY_DEVICE)
                  : !run_lists_unreadable_files(runs[i]))
            return false;
    }
    return identity != NULL;
}

/* A run that measured the device comes before one that only tells of it, as a comparison does. */
static bool says_more(const run *one, const run *other) {
    bool measured = one->result_count > 0;
    return measured != (other->result_count > 0) ? measured : one->verdict >= other->verdict;
}

static const run *main_run(const run *const *runs, size_t count) {
    const run *chosen = runs[0];
    for (size_t i = 1; i < count; i++)
        if (excerpt_facts(runs[i]) && says_more(runs[i], chosen))
            chosen = runs[i];
    return chosen;
}

/* Tells whether the device failed, but for no cause that its card may be to blame for. */
static bool is_excused(const paper *self) {
    bool has_failed = false, is_blamed = false;
    for (size_t i = 0; i < self->count; i++)
        for (size_t j = 0; j < self->runs[i]->finding_count; j++) {
            has_failed |= self->runs[i]->findings[j]->verdict == VERDICT_FAIL;
            is_blamed |= fault_blames_card(self->runs[i]->findings[j]);
        }
    return self->verdict == VERDICT_FAIL && has_failed && !is_blamed;
}

/* The first row that fits a finding of the worst verdict gives the answer. */
static const char *answer_of(const paper *self) {
    static const struct {
        const char *kind, *cause, *words;
    } by_finding[] = {
        {"health", "lost", "has fallen off the bus"},
        {"health", NULL, "reports a hardware fault"},
        {"slow", NULL, "is too slow"},
        {"drift", NULL, "has become slower"},
        {"missing", "absent", "is no longer found"},
        {"config", NULL, "is not set up as it should be"},
    };
    if (is_excused(self))
        return "failed its tests, but the cause may lie outside it";
    for (size_t row = 0; self->verdict > VERDICT_WARN && row < COUNT_OF(by_finding); row++)
        for (size_t i = 0; i < self->count; i++)
            for (size_t j = 0; j < self->runs[i]->finding_count; j++) {
                const finding *found = self->runs[i]->findings[j];
                const char *cause = by_finding[row].cause;
                if (found->verdict == self->verdict && found->device &&
                    strcmp(found->kind, by_finding[row].kind) == 0 &&
                    (!cause || props_is(found->details, KEY_CAUSE, cause)))
                    return by_finding[row].words;
            }
    return fault_of_verdict(self->verdict);
}

static void draw_answer(const paper *self) {
    bool is_behind = self->verdict <= VERDICT_WARN && evidence_has_unjudged_shortfall(self->main);
    char *place = xstrdup(props_text(self->facts, KEY_DEVICE));
    text_append(&place, " on ", props_text(self->facts, KEY_HOST));
    char *title = xformat("Evidence on one %s", self->noun);
    char *answer =
        xformat("%s: this %s %s", verdict_name(self->verdict), self->noun,
                is_behind ? "is slower than its siblings, but the run did not judge speed"
                          : answer_of(self));
    page_heading(self->page, 1, title, place);
    page_closing(self->page,
                 self->verdict > VERDICT_WARN                 ? TONE_BAD
                 : self->verdict == VERDICT_WARN || is_behind ? TONE_WARN
                                                              : TONE_GOOD,
                 answer);
    if (is_behind)
        page_closing(self->page, TONE_PLAIN, "gemmbench check judges it, and looks for the cause.");
    bool is_simulated = false;
    for (size_t i = 0; i < self->count; i++)
        is_simulated |= props_bool(excerpt_facts(self->runs[i]), KEY_SIMULATED);
    if (is_simulated)
        page_closing(self->page, TONE_PLAIN,
                     "This GPU is simulated. No figure on this page is a measurement.");
    free(answer);
    free(title);
    free(place);
}

/* Takes ownership of `text`. A fact that a vendor will ask for is listed even if it is unknown. */
static void add_fact(grid *cells, const char *title, char *text, bool is_asked_for) {
    if (!text && !is_asked_for)
        return;
    grid_add_row(cells);
    grid_set(cells, 0, TONE_PLAIN, title);
    grid_set(cells, 1, text ? TONE_STRONG : TONE_FAINT, text ? text : "not recorded");
    free(text);
}

/* Appends a value between two words, if it is known. */
static void append_fact(char **text, const json_t *from, const char *key, const char *before,
                        const char *after) {
    char *value = field_text(key, json_object_get(from, key));
    char *phrase = value ? xformat("%s%s%s", before, value, after) : NULL;
    text_append(text, ", ", phrase);
    free(phrase);
    free(value);
}

static void draw_identity(const paper *self) {
    const json_t *facts = self->facts;
    const json_t *entry = run_device(self->main, props_text(facts, KEY_DEVICE));
    bool is_gpu = strcmp(self->noun, "GPU") == 0;
    char *model = xstrdup(props_text(facts, KEY_NAME)), *slot = NULL, *driver = NULL, *host = NULL;
    char *power = NULL;
    append_fact(&model, entry, KEY_MEMORY_BYTES, "with ", "");
    append_fact(&slot, facts, KEY_PCI, "PCI ", "");
    append_fact(&slot, entry, KEY_MODULE_ID, "module ", "");
    append_fact(&slot, entry, KEY_PCIE_MAX_GEN, "up to PCIe generation ", "");
    append_fact(&slot, entry, KEY_PCIE_MAX_WIDTH, "", " lanes");
    append_fact(&driver, entry, KEY_DRIVER, "", "");
    if (driver)
        append_fact(&driver, entry, KEY_CUDA_DRIVER, "for CUDA ", "");
    append_fact(&power, entry, KEY_POWER_LIMIT_W, "", " W");
    append_fact(&power, entry, KEY_DEFAULT_POWER_LIMIT_W, "where the default is ", " W");
    append_fact(&host, facts, KEY_HOST, "", "");
    append_fact(&host, self->main->host, KEY_KERNEL, "Linux ", "");
    append_fact(&host, self->main->host, KEY_ARCHITECTURE, "", "");
    if (!props_is(entry, KEY_VIRTUALIZATION, "none"))
        append_fact(&host, entry, KEY_VIRTUALIZATION, "a virtual machine with ", "");
    json_t *libraries = json_array();
    for (size_t i = 0; i < self->main->result_count; i++)
        if (self->main->results[i]->library)
            list_add_once(libraries, self->main->results[i]->library);
    char *tool = self->main->version ? xformat("gemmbench %s", self->main->version) : NULL;
    char *used = list_join(libraries, ", ");
    text_append(&tool, ", ", used);
    grid cells = {0};
    grid_add_column(&cells, "fact", COLUMN_KEY);
    grid_add_column(&cells, "value", 0);
    add_fact(&cells, "model", model, true);
    add_fact(&cells, "serial", xstrdup(props_text(facts, KEY_SERIAL)), is_gpu);
    add_fact(&cells, "part number", xstrdup(props_text(facts, KEY_PART_NUMBER)), is_gpu);
    add_fact(&cells, "UUID", xstrdup(props_text(facts, KEY_UUID)), is_gpu);
    add_fact(&cells, "slot", slot, is_gpu);
    add_fact(&cells, "VBIOS", xstrdup(props_text(entry, KEY_VBIOS)), is_gpu);
    add_fact(&cells, "driver", driver, is_gpu);
    add_fact(&cells, "power limit", power, false);
    add_fact(&cells, "host", host, true);
    add_fact(&cells, "tested by", tool, false);
    page_heading(self->page, 2, "Identity", NULL);
    page_table(self->page, &cells);
    free(used);
    json_decref(libraries);
}

/* Adds a word to the last line, or continues the command on a new one. */
static void add_word(json_t *lines, char **line, const char *word) {
    if (*line && strlen(*line) + strlen(word) > COMMAND_COLUMNS) {
        list_add(lines, json_sprintf("%s \\", *line));
        xreplace(line, " ");
    }
    text_append(line, " ", word);
}

/* An option stays on one line with its value. */
static void add_words(json_t *lines, char **line, const json_t *words) {
    char *pending = NULL;
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        char *quoted = text_shell_word(word ? word : "");
        if (pending && (*quoted == '-' || *pending != '-')) {
            add_word(lines, line, pending);
            xreplace(&pending, NULL);
        }
        text_append(&pending, " ", quoted);
        free(quoted);
    }
    if (pending)
        add_word(lines, line, pending);
    free(pending);
}

static json_t *command_lines(const json_t *repeat) {
    const json_t *limits = json_object_get(repeat, KEY_LIMITS);
    json_t *lines = json_array();
    char *line = NULL;
    if (json_array_size(limits)) {
        add_word(lines, &line, "printf '%s\\n'");
        add_words(lines, &line, limits);
        list_add(lines, json_sprintf("%s |", line));
        xreplace(&line, " ");
    }
    add_words(lines, &line, json_object_get(repeat, KEY_WORDS));
    list_add(lines, value_text(line));
    free(line);
    return lines;
}

static void draw_command(const paper *self, const json_t *repeat) {
    json_t *lines = command_lines(repeat);
    page_note(self->page, TONE_PLAIN, NULL,
              props_bool(repeat, KEY_ALONE)
                  ? "This tests it alone, with the same cases and inputs:"
                  : "This needs other devices too, and the same launcher if the run had one:");
    page_code(self->page, lines);
    if (json_array_size(json_object_get(repeat, KEY_LIMITS)))
        page_note(self->page, TONE_FAINT, NULL,
                  "The limits are the rates under which it failed, in GFLOP/s or GB/s. A healthy "
                  "device passes them.");
    json_decref(lines);
}

/* `shown_by` has the positions of the runs that showed the faults. A fault that only a comparison
 * found is repeated by the main run's command. */
static void draw_commands(const paper *self, const json_t *shown_by) {
    json_t *drawn = json_object();
    page_heading(self->page, 2, self->verdict > VERDICT_WARN ? "To repeat it" : "To test it again",
                 NULL);
    for (size_t i = 0; i < json_array_size(shown_by) || i == 0; i++) {
        const json_t *position = json_array_get(shown_by, i);
        const run *record = position ? self->runs[json_integer_value(position)] : self->main;
        const json_t *repeat = json_object_get(excerpt_facts(record), KEY_REPEAT);
        repeat = repeat ? repeat : json_object_get(excerpt_facts(self->main), KEY_REPEAT);
        char *key = list_join(json_object_get(repeat, KEY_WORDS), " ");
        if (key && !json_object_get(drawn, key) && json_object_size(drawn) < MOST_COMMANDS) {
            props_set_bool(drawn, key, true);
            draw_command(self, repeat);
        }
        free(key);
    }
    if (!json_object_size(drawn))
        page_note(self->page, TONE_WARN, NULL,
                  "These files do not hold a command that measured it. Add the file that its "
                  "host saved, which also has its identity and its health counters.");
    json_decref(drawn);
}

static void add_run_row(json_t *rows, const run *record, bool with_place) {
    const json_t *facts = excerpt_facts(record);
    const char *command = props_text(record->details, KEY_SUBCOMMAND);
    char *name = xstrdup(command && !*command ? "overview" : command);
    text_append(&name, ", ", props_text(record->details, KEY_LEVEL));
    json_t *row = json_object();
    props_set_text(row, "started", record->started);
    props_set_text(row, "finished", record->finished);
    props_set_text(row, "run", name);
    props_set_text(row, KEY_HOST, with_place ? props_text(facts, KEY_HOST) : NULL);
    props_set_text(row, KEY_DEVICE, with_place ? props_text(facts, KEY_DEVICE) : NULL);
    props_set_text(row, KEY_VERDICT, verdict_name(record->verdict));
    list_add(rows, row);
    free(name);
}

static void draw_runs(const paper *self) {
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++)
        count += excerpt_facts(self->runs[i]) != NULL;
    json_t *rows = json_array();
    for (size_t i = 0, left = count; i < self->count; i++)
        if (excerpt_facts(self->runs[i]) && (left-- <= MOST_RUNS || self->runs[i] == self->main))
            add_run_row(rows, self->runs[i], count > 1);
    char *detail =
        json_array_size(rows) < count ? xformat("%zu of %zu", json_array_size(rows), count) : NULL;
    page_heading(self->page, 2, "Runs", detail);
    rows_draw_bare(self->page, rows);
    free(detail);
    json_decref(rows);
}

void evidence_draw(page *target, const run *const *runs, size_t count) {
    paper self = {.page = target, .runs = runs, .count = count, .main = main_run(runs, count)};
    self.facts = excerpt_facts(self.main);
    self.noun = props_is(self.facts, KEY_DEVICE, "cpu") ? "CPU" : "GPU";
    self.verdict = runs_verdict(runs, count);
    draw_answer(&self);
    draw_identity(&self);
    json_t *shown_by = evidence_draw_faults(target, runs, count);
    draw_commands(&self, shown_by);
    json_decref(shown_by);
    draw_runs(&self);
    char *detail = count > 1 && self.main->started
                       ? xformat("in the run that started at %s", self.main->started)
                       : NULL;
    evidence_draw_rates(target, self.main, detail);
    if (strcmp(self.noun, "GPU") == 0)
        evidence_draw_counters(target, self.main, detail);
    free(detail);
}
