#include "report/layout/layout.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/likeness.h"
#include "record/field.h"
#include "record/hosts.h"
#include "record/omissions.h"
#include "report/layout/check.h"
#include "report/layout/evidence/evidence.h"
#include "report/layout/links.h"
#include "report/layout/model.h"
#include "report/layout/names.h"
#include "report/layout/overview.h"
#include "report/layout/rows.h"
#include "report/layout/section.h"
#include "report/layout/sign_off/sign_off.h"
#include "report/layout/tally.h"
#include "report/layout/trend.h"
#include "report/layout/versus.h"

#include <stdlib.h>
#include <string.h>

/* A page of limited width lists no more than these. */
enum { MAX_WARNINGS = 10, MAX_TREND_FINDINGS = 20 };
/* A warning names no more results than this. The others are marked in their rows. */
enum { MAX_PLACES = 4 };

/* `places` maps each warning's text to the set of the results that have it, by their names. */
static void place_warnings(json_t *places, const run *record, const char *run_name) {
    for (size_t i = 0; i < record->result_count; i++) {
        const result *item = record->results[i];
        for (size_t j = 0; j < json_array_size(item->warnings); j++) {
            const char *text = json_string_value(json_array_get(item->warnings, j));
            if (!text)
                continue;
            if (!json_object_get(places, text))
                props_set(places, text, json_object());
            char *name = xstrdup(run_name), *title = likeness_group_title(item);
            text_append(&name, " ", item->device);
            text_append(&name, " ", title);
            props_set_bool(json_object_get(places, text), name, true);
            free(title);
            free(name);
        }
    }
}

static void list_warnings(layout *self) {
    json_t *places = json_object(), *set, *member;
    const char *text, *name;
    for (size_t i = 0; i < self->count; i++)
        place_warnings(places, self->runs[i], self->names[i]);
    json_object_foreach (places, text, set) {
        json_t *names = json_array();
        json_object_foreach (set, name, member)
            list_add(names, value_text(name));
        char *where = names_join(names, MAX_PLACES);
        props_set_text(self->warnings, text, where);
        free(where);
        json_decref(names);
    }
    json_decref(places);
}

layout layout_open(page *target, const run *const *runs, size_t count) {
    layout self = {.page = target, .runs = runs, .count = count, .warnings = json_object()};
    self.names = xcalloc(count + 1, sizeof *self.names);
    json_t *seen = json_object();
    for (size_t i = 0; count > 1 && i < count; i++) {
        const char *host = run_host(runs[i]) ? run_host(runs[i]) : "unknown";
        long long number = props_int(seen, host, 0) + 1;
        props_set_int(seen, host, number);
        self.names[i] = number > 1 ? xformat("%s (%lld)", host, number) : xstrdup(host);
    }
    json_decref(seen);
    list_warnings(&self);
    self.sections = sections_of(&self, &self.section_count);
    return self;
}

void layout_close(layout *self) {
    sections_free(self->sections, self->section_count);
    for (size_t i = 0; i < self->count; i++)
        free(self->names[i]);
    free((void *)self->names);
    json_decref(self->warnings);
}

static tone verdict_tone(verdict outcome) {
    if (outcome == VERDICT_PASS)
        return TONE_GOOD;
    return outcome == VERDICT_WARN ? TONE_WARN : TONE_BAD;
}

void layout_title(layout *self) {
    const run *only = self->count == 1 ? self->runs[0] : NULL;
    char *title = xstrdup("gemmbench"), *detail = only ? NULL : xformat("%zu runs", self->count);
    if (only) {
        text_append(&title, " ", only->version);
        text_append(&detail, ", ", run_host(only));
        text_append(&detail, ", ", only->started);
    }
    char *subject = check_run(self->runs, self->count) ? check_describe(only) : NULL;
    text_append(&detail, ", ", subject);
    free(subject);
    page_heading(self->page, 1, title, detail);
    free(detail);
    free(title);
}

/* Adds a row that starts with the run's name, if it has one. */
static json_t *add_named_row(json_t *rows, const char *name) {
    json_t *row = json_object();
    if (name)
        props_set_text(row, KEY_HOST, name);
    list_add(rows, row);
    return row;
}

/* Every page has these facts in its table of devices. */
static const char *const main_facts[] = {KEY_ID,    KEY_NAME,          KEY_MEMORY_BYTES,
                                         KEY_UNITS, KEY_MAX_CLOCK_MHZ, KEY_PEAK_GBS,
                                         KEY_PCI,   KEY_FAULT,         NULL};

static void add_device_row(json_t *rows, const char *host, json_t *entry, bool everything) {
    json_t *row = add_named_row(rows, host), *value;
    const char *key;
    json_object_foreach (entry, key, value) {
        if (!everything && !key_is_among(key, main_facts))
            continue;
        if (strcmp(key, KEY_UNITS) == 0 && json_is_integer(value))
            props_set(row, key,
                      json_sprintf("%" JSON_INTEGER_FORMAT " %s%s", json_integer_value(value),
                                   props_is(entry, KEY_ID, "cpu") ? "core" : "SM",
                                   json_integer_value(value) == 1 ? "" : "s"));
        else
            props_set(row, strcmp(key, KEY_ID) == 0 ? KEY_DEVICE : key, json_incref(value));
    }
}

static void list_device_facts(layout *self, const char *host, json_t *entry) {
    json_t *facts = json_object(), *value;
    const char *key;
    json_object_foreach (entry, key, value)
        if (!key_is_among(key, main_facts) && strcmp(key, KEY_KIND) != 0)
            props_set(facts, key, json_incref(value));
    char *mark = xstrdup(host), *text = field_phrases(facts);
    text_append(&mark, " ", props_text(entry, KEY_ID));
    if (*text)
        page_note(self->page, TONE_STRONG, mark, text);
    free(text);
    free(mark);
    json_decref(facts);
}

void layout_devices(layout *self) {
    /* An interactive page is often handed on as evidence, so it has every fact that identifies a
     * card. */
    bool everything = self->page->is_interactive, described = false;
    json_t *rows = json_array(), *entry;
    size_t position;
    for (size_t i = 0; i < self->count; i++)
        json_array_foreach (self->runs[i]->devices, position, entry)
            add_device_row(rows, self->names[i], entry, everything);
    rows_draw(self->page, 2, "devices", NULL, rows);
    json_decref(rows);
    for (size_t i = 0; !everything && i < self->count; i++) {
        const run *record = self->runs[i];
        if (record->result_count || !json_array_size(record->devices))
            continue;
        if (!described)
            page_heading(self->page, 2, "facts", NULL);
        described = true;
        json_array_foreach (record->devices, position, entry)
            list_device_facts(self, self->names[i], entry);
    }
}

/* Returns a new object with the tables of all the runs. */
static json_t *merge_tables(const layout *self) {
    json_t *merged = json_object(), *rows, *row;
    const char *name;
    size_t position;
    for (size_t i = 0; i < self->count; i++)
        json_object_foreach (self->runs[i]->tables, name, rows) {
            if (!json_object_get(merged, name))
                props_set(merged, name, json_array());
            json_array_foreach (rows, position, row) {
                json_t *copy = add_named_row(json_object_get(merged, name), self->names[i]);
                if (json_is_object(row))
                    require_zero(json_object_update(copy, row), "json_object_update");
            }
        }
    return merged;
}

void layout_totals(layout *self) {
    json_t *merged = merge_tables(self);
    if (json_object_get(merged, KEY_MODEL))
        model_draw_totals(self, json_object_get(merged, KEY_MODEL));
    model_draw_notes(self);
    json_decref(merged);
}

void layout_tables(layout *self) {
    if (versus_run(self) || trend_run(self->runs, self->count)) {
        (versus_run(self) ? versus_draw_cases : trend_draw_tables)(self->runs[0], self->page);
        rows_draw(self->page, 2, PASSED_OVER, NULL,
                  json_object_get(self->runs[0]->tables, PASSED_OVER));
        return;
    }
    json_t *merged = merge_tables(self), *rows;
    const char *name;
    if (sign_off_run(self->runs, self->count))
        (void)json_object_del(merged, KEY_FAILING_HOSTS); /* It may be absent. */
    json_object_foreach (merged, name, rows)
        if (strcmp(name, KEY_MODEL) != 0)
            rows_draw(self->page, 2, name, NULL, rows);
    json_decref(merged);
    if (!self->page->is_interactive)
        layout_totals(self);
}

static void draw_warnings(layout *self) {
    const char *text;
    json_t *where;
    size_t drawn = 0;
    if (json_object_size(self->warnings))
        page_heading(self->page, 2, "warnings", NULL);
    json_object_foreach (self->warnings, text, where) {
        if (self->page->width && drawn++ == MAX_WARNINGS) {
            char *rest = xformat("and %zu more, which --output md lists",
                                 json_object_size(self->warnings) - MAX_WARNINGS);
            page_note(self->page, TONE_FAINT, NULL, rest);
            free(rest);
            return;
        }
        page_note(self->page, TONE_WARN, json_string_value(where), text);
    }
}

static void add_finding_row(grid *cells, const run *record, const finding *item) {
    grid_add_row(cells);
    grid_set(cells, 0, verdict_tone(item->verdict), verdict_name(item->verdict));
    grid_set(cells, 1, TONE_PLAIN, item->kind);
    const char *peer = props_text(item->details, KEY_PEER);
    grid_take(cells, 2, TONE_PLAIN,
              peer && item->host ? xformat("%s to %s", item->host, peer)
                                 : xstrdup(finding_blamed_host(record, item)));
    grid_set(cells, 3, TONE_PLAIN, item->device);
    /* The other kinds of fault have their time in their message. */
    const char *time = props_text(item->details, KEY_TIME);
    if (time && item->message && strcmp(item->kind, "health") == 0)
        grid_take(cells, 4, TONE_PLAIN, xformat("%s; first seen %s", item->message, time));
    else if (item->message && props_text(item->details, KEY_REMEDY))
        grid_take(cells, 4, TONE_PLAIN,
                  xformat("%s. %s", item->message, props_text(item->details, KEY_REMEDY)));
    else
        grid_set(cells, 4, TONE_PLAIN, item->message);
}

void layout_findings(layout *self) {
    static const char *const titles[] = {"verdict", "kind", "host", "device", "finding"};
    grid cells = {0};
    for (size_t j = 0; j < COUNT_OF(titles); j++)
        grid_add_column(&cells, titles[j], 0);
    /* The column of hosts is left out if it would only repeat the host of a lone run. */
    bool lone = self->count == 1 && json_array_size(self->runs[0]->devices) &&
                !run_spans_hosts(self->runs[0]);
    bool show_hosts = false;
    size_t left_out = 0;
    bool is_limited = self->page->width && trend_run(self->runs, self->count);
    const char *own_host = lone ? run_host(self->runs[0]) : NULL;
    for (int level = VERDICT_WRONG; level >= VERDICT_PASS; level--)
        for (size_t i = 0; i < self->count; i++) {
            const run *record = self->runs[i];
            for (size_t j = 0; j < record->finding_count; j++) {
                const finding *item = record->findings[j];
                if ((int)item->verdict != level)
                    continue;
                if (is_limited && cells.row_count == MAX_TREND_FINDINGS) {
                    left_out++;
                    continue;
                }
                add_finding_row(&cells, record, item);
                const char *host = cells.rows[cells.row_count - 1].cells[2].text;
                show_hosts |= host && (!own_host || strcmp(item->host, own_host) != 0);
            }
        }
    cells.columns[2].used = show_hosts;
    if (cells.row_count)
        page_heading(self->page, 2, "findings", NULL);
    page_table(self->page, &cells);
    char *rest = left_out ? xformat("and %zu more, which --output md lists", left_out) : NULL;
    page_note(self->page, TONE_FAINT, NULL, rest);
    free(rest);
    /* A check's Markdown and HTML have no other list of its errors and warnings. */
    if (!self->page->width && check_run(self->runs, self->count))
        check_draw_faults(self->runs[0], self->page);
}

char *layout_command(const run *record) {
    char *line = NULL;
    for (size_t i = 0; i < json_array_size(record->command); i++) {
        const char *word = json_string_value(json_array_get(record->command, i));
        char *quoted = text_shell_word(word ? word : "");
        text_append(&line, " ", quoted);
        free(quoted);
    }
    return line;
}

void layout_runs(layout *self) {
    static const char *const titles[] = {"host", "started", "verdict", "command", "summary"};
    if (self->count < 2)
        return;
    grid cells = {0};
    for (size_t j = 0; j < COUNT_OF(titles); j++)
        grid_add_column(&cells, titles[j], j ? 0 : COLUMN_KEY);
    for (size_t i = 0; i < self->count; i++) {
        const run *record = self->runs[i];
        grid_add_row(&cells);
        grid_set(&cells, 0, TONE_PLAIN, self->names[i]);
        grid_set(&cells, 1, TONE_PLAIN, record->started);
        grid_set(&cells, 2, verdict_tone(record->verdict),
                 run_is_dry(record) ? "dry run" : verdict_name(record->verdict));
        grid_take(&cells, 3, TONE_PLAIN, layout_command(record));
        grid_set(&cells, 4, TONE_PLAIN, record->summary);
    }
    page_heading(self->page, 2, "runs", NULL);
    page_table(self->page, &cells);
}

void layout_verdict(layout *self) {
    const run *only = self->count == 1 ? self->runs[0] : NULL;
    verdict outcome = runs_verdict(self->runs, self->count);
    if (versus_run(self)) {
        versus_draw_closing(only, self->page);
        return;
    }
    if (only && run_is_dry(only)) {
        char *line = xformat("dry run: %zu case%s, nothing measured", only->result_count,
                             only->result_count == 1 ? "" : "s");
        page_closing(self->page, TONE_PLAIN, line);
        free(line);
        return;
    }
    char *tally = tally_of(self->runs, self->count);
    char *line = tally ? xformat("verdict: %s (%s)", verdict_name(outcome), tally)
                       : xformat("verdict: %s", verdict_name(outcome));
    /* A list of devices has judged nothing. */
    bool is_device_list =
        only && !tally && json_array_size(only->devices) && outcome == VERDICT_PASS;
    page_closing(self->page, verdict_tone(outcome), is_device_list ? NULL : line);
    page_closing(self->page, TONE_PLAIN, only ? only->summary : NULL);
    if (only)
        overview_draw_rates(only, self->page);
    if (links_run(self))
        links_draw_exclusions(only, self->page);
    free(line);
    free(tally);
}

static void draw_figures_first(layout *self) {
    layout_devices(self);
    layout_results(self);
    layout_tables(self);
    draw_warnings(self);
    layout_findings(self);
    layout_runs(self);
    layout_verdict(self);
}

void layout_check(layout *self) {
    const run *only = check_run(self->runs, self->count);
    if (!only)
        return;
    check_draw_grid(only, self->page);
    if (self->page->is_brief)
        check_draw_faults(only, self->page);
}

/* The list of warnings is left out, since they are among the faults. */
static void draw_check_first(layout *self) {
    layout_check(self);
    layout_verdict(self);
    if (self->page->is_brief)
        return;
    layout_findings(self);
    layout_devices(self);
    layout_results(self);
    layout_tables(self);
}

/* The devices are left out, since they are only rank 0's. */
static void draw_verdict_first(layout *self) {
    layout_verdict(self);
    layout_findings(self);
    if (links_run(self))
        links_draw_matrix(links_run(self), self->page);
    layout_results(self);
    layout_tables(self);
    draw_warnings(self);
}

void layout_whole(page *target, const run *const *runs, size_t count) {
    if (evidence_is_of_one_device(runs, count)) {
        evidence_draw(target, runs, count);
        return;
    }
    layout self = layout_open(target, runs, count);
    if (sign_off_run(runs, count)) {
        sign_off_draw(runs[0], target);
        layout_tables(&self);
        sign_off_draw_reminder(runs[0], target);
        layout_verdict(&self);
        layout_close(&self);
        return;
    }
    layout_title(&self);
    if (versus_run(&self))
        versus_draw_sides(runs[0], target);
    if (links_run(&self) || trend_run(runs, count))
        draw_verdict_first(&self);
    else if (check_run(runs, count) && (target->is_brief || !target->width))
        draw_check_first(&self);
    else
        draw_figures_first(&self);
    layout_close(&self);
}
