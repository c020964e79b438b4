/* Draws a check as a grid, with a row for each device and a column for each test. */
#include "report/layout/check.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/keys.h"
#include "judge/likeness.h"
#include "judge/node/evidence.h"
#include "judge/node/hardware.h"
#include "measure/sampler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A loaded file could give every result another type, so the columns are limited. */
enum { MAX_TESTS = 64 };
enum { FEW_DEVICES = 2 }; /* The tables of so few are short. */

/* These go from best to worst. A cell that stands for several results shows the worst. */
typedef enum state {
    STATE_ABSENT,
    STATE_SKIPPED,
    STATE_OK,
    STATE_UNJUDGED,
    STATE_UNVERIFIED,
    STATE_WARNED,
    STATE_SLOW,
    STATE_NOT_RUN,
    STATE_ERROR,
    STATE_HUNG,
    STATE_TOO_SLOW,
    STATE_WRONG,
} state;

/* The narrow words keep a grid of every test within a terminal's width. */
static const struct {
    const char *wide, *narrow;
    tone shade;
    bool has_rate;
} looks[] = {
    [STATE_ABSENT] = {"-", "-", TONE_FAINT, false},
    [STATE_SKIPPED] = {"skipped", "skip", TONE_FAINT, false},
    [STATE_OK] = {"ok", "ok", TONE_PLAIN, true},
    [STATE_UNJUDGED] = {"unjudged", "ok?", TONE_WARN, true},
    [STATE_UNVERIFIED] = {"unverified", "unverified", TONE_BAD, false},
    [STATE_WARNED] = {"warn", "warn", TONE_WARN, true},
    [STATE_SLOW] = {"slow", "slow", TONE_WARN, true},
    [STATE_NOT_RUN] = {"not run", "-", TONE_BAD, false},
    [STATE_ERROR] = {"ERROR", "ERR", TONE_BAD, false},
    [STATE_HUNG] = {"HUNG", "HUNG", TONE_BAD, false},
    [STATE_TOO_SLOW] = {"FAIL", "FAIL", TONE_BAD, true},
    [STATE_WRONG] = {"WRONG", "WRONG", TONE_BAD, false},
};

typedef struct cell {
    state state;
    const result *shown;
} cell;

typedef struct check_grid {
    const run *record;
    json_t *tests;   /* the titles of the columns */
    rate_scale unit; /* of all the products */
    bool is_narrow;
    bool used[COUNT_OF(looks)]; /* the states that some cell has */
} check_grid;

char *check_describe(const run *record) {
    json_t *counts = json_object(), *count;
    for (size_t i = 0; i < json_array_size(record->devices); i++) {
        const char *name = props_text(json_array_get(record->devices, i), KEY_NAME);
        if (name)
            props_set_int(counts, name, props_int(counts, name, 0) + 1);
    }
    char *text = xstrdup(props_text(record->details, KEY_LEVEL));
    text_append(&text, " ", SUBCOMMAND_CHECK);
    const char *name, *separator = " of ";
    json_object_foreach (counts, name, count) {
        json_int_t number = json_integer_value(count);
        char *part = number > 1 ? xformat("%lld x %s", (long long)number, name) : xstrdup(name);
        text_append(&text, separator, part);
        free(part);
        separator = " and ";
    }
    json_decref(counts);
    return text;
}

static bool is_benchmark(const result *item, const char *names) {
    return text_find(names, item->benchmark) >= 0;
}

/* A case that did not end has no regime, so the time that it was to take tells instead. */
static bool is_sustained(const result *item) {
    return props_text(item->params, KEY_REGIME)
               ? props_is(item->params, KEY_REGIME, "sustained")
               : props_real(item->details, KEY_ASKED_SECONDS) >= SUSTAINED_AFTER_SECONDS;
}

static const char *test_of(const result *item) {
    static const char *const routes[] = {
        [ROUTE_H2D] = "h2d", [ROUTE_D2H] = "d2h", [ROUTE_PEER] = "peer", [ROUTE_LOCAL] = "d2d"};
    const char *type = props_text(item->params, KEY_DTYPE);
    if (is_benchmark(item, BENCHMARK_GEMM) && type)
        return is_sustained(item) ? "warm" : type;
    if (is_benchmark(item, BENCHMARK_KERNEL))
        return "mem";
    if (likeness_is_all_reduce(item))
        return "all-reduce";
    if (is_benchmark(item, BENCHMARK_SHARD))
        return "sharded product";
    return likeness_route(item) == ROUTE_NONE ? item->benchmark : routes[likeness_route(item)];
}

/* Tells whether every result would have a cell to itself. */
static bool grid_hides_nothing(const run *record) {
    json_t *cells = json_object();
    for (size_t i = 0; i < record->result_count; i++) {
        const result *item = record->results[i];
        char *key = xformat("%s\n%s", item->device ? item->device : "", test_of(item));
        props_set_bool(cells, key, true);
        free(key);
    }
    bool is_whole = json_object_size(cells) == record->result_count;
    json_decref(cells);
    return is_whole;
}

/* A check that measured anything has also read the health. A file with results and no health was
 * written by another tool and may hold anything. It gets the grid if its tables would be long, and
 * if it has a check's summary or else the grid hides none of its results. */
const run *check_run(const run *const *runs, size_t count) {
    const run *only = count == 1 ? runs[0] : NULL;
    if (!only || !props_is(only->details, KEY_SUBCOMMAND, SUBCOMMAND_CHECK) || run_is_dry(only))
        return NULL;
    if (json_object_get(only->details, KEY_HEALTH))
        return only;
    if (!only->result_count)
        return only->summary ? only : NULL;
    bool is_long = json_array_size(only->devices) > FEW_DEVICES;
    return is_long && (only->summary || grid_hides_nothing(only)) ? only : NULL;
}

static verdict worst_named(verdict so_far, const json_t *entry) {
    const char *name = props_text(entry, KEY_VERDICT);
    int named = name ? text_find(VERDICT_NAMES, name) : -1;
    return named > (int)so_far ? (verdict)named : so_far;
}

/* The result knows how it fared against its references, and which of its ranks were slow. Only the
 * findings know that it was slow for a part of its time, or in its first attempt. */
static verdict speed_verdict(const run *record, const result *item) {
    verdict worst = VERDICT_PASS;
    const char *name;
    size_t position;
    json_t *entry;
    json_object_foreach (json_object_get(item->details, KEY_JUDGED), name, entry)
        worst = worst_named(worst, entry);
    json_array_foreach (json_object_get(item->details, KEY_BLAMED), position, entry)
        worst = worst_named(worst, entry);
    char *title = likeness_title(item);
    for (size_t i = 0; i < record->finding_count; i++) {
        const finding *found = record->findings[i];
        if (found->verdict > worst && text_find("slow,drift", found->kind) >= 0 &&
            result_is_on(item, found->device) && props_is(found->details, KEY_CASE, title))
            worst = found->verdict;
    }
    free(title);
    return worst;
}

static state state_of(const run *record, const result *item) {
    if (item->status == RESULT_ERROR && props_text(item->details, KEY_CUT_SHORT))
        return props_is(item->details, KEY_CUT_SHORT, CUT_SHORT_HUNG) ? STATE_HUNG : STATE_NOT_RUN;
    if (item->status != RESULT_OK)
        return item->status == RESULT_WRONG   ? STATE_WRONG
               : item->status == RESULT_ERROR ? STATE_ERROR
                                              : STATE_SKIPPED;
    verdict speed = speed_verdict(record, item);
    if (speed != VERDICT_PASS)
        return speed == VERDICT_WARN ? STATE_SLOW : STATE_TOO_SLOW;
    if (!item->verified)
        return STATE_UNVERIFIED;
    if (json_array_size(item->warnings))
        return STATE_WARNED;
    return result_is_unjudged(item) ? STATE_UNJUDGED : STATE_OK;
}

/* A NULL `id` stands for the results that belong to no one device. */
static bool is_in_row(const run *record, const result *item, const char *id) {
    bool is_joint = is_benchmark(item, BENCHMARK_COLLECTIVE "," BENCHMARK_SHARD) ||
                    !run_device(record, item->device);
    return id ? !is_joint && result_is_on(item, id) : is_joint;
}

static cell cell_of(const run *record, const char *id, const char *test) {
    cell worst = {STATE_ABSENT, NULL};
    for (size_t i = 0; i < record->result_count; i++) {
        const result *item = record->results[i];
        if (!is_in_row(record, item, id) || strcmp(test_of(item), test) != 0)
            continue;
        state own = state_of(record, item);
        if (!worst.shown || own > worst.state ||
            (own == worst.state && item->rate.median < worst.shown->rate.median))
            worst = (cell){own, item};
    }
    return worst;
}

static bool is_product(const result *item) {
    return item->unit && strcmp(item->unit, UNIT_GFLOPS) == 0;
}

/* A memory test's speed is not judged, and a burn goes through many types, so they show no rate. */
static bool shows_rate(cell self) {
    return self.shown && looks[self.state].has_rate && result_has_rate(self.shown) &&
           self.shown->unit && !is_benchmark(self.shown, BENCHMARK_MEMTEST "," BENCHMARK_BURN);
}

static char *cell_text(const check_grid *self, cell shown) {
    const char *word = self->is_narrow ? looks[shown.state].narrow : looks[shown.state].wide;
    /* A memory test shows the share that it covered, since a quick check may cut it short. */
    double covered = shown.shown ? props_real(shown.shown->details, KEY_COVERED) : NAN;
    if (shown.state == STATE_OK && !isnan(covered))
        return xformat("%s %.0f%%", word, covered);
    if (!shows_rate(shown))
        return xstrdup(word);
    double divisor = is_product(shown.shown) ? self->unit.divisor : 1;
    short_text rate = format_number(shown.shown->rate.median / divisor);
    if (shown.state == STATE_OK)
        return xstrdup(rate.text);
    if (!self->is_narrow)
        return xformat("%s %s", word, rate.text);
    return shown.state == STATE_UNJUDGED ? xformat("%s?", rate.text) : xstrdup(word);
}

/* A CPU has no health to read, so its cell is empty unless it has a finding. */
static void set_health(grid *cells, size_t column, const run *record, const json_t *entry) {
    const char *id = props_text(entry, KEY_ID);
    const json_t *health = evidence_health(record, id);
    bool is_gpu = strcmp(id, "cpu") != 0;
    bool unread = is_gpu && (!health || props_text(health, KEY_UNAVAILABLE));
    verdict worst = VERDICT_PASS;
    for (size_t i = 0; i < record->finding_count; i++) {
        const finding *found = record->findings[i];
        if (!found->device || strcmp(found->device, id) != 0 ||
            text_find("health,config", found->kind) < 0)
            continue;
        if (props_is(found->details, KEY_CAUSE, HARDWARE_UNREAD))
            unread = true;
        else if (found->verdict > worst)
            worst = found->verdict;
    }
    if (worst > VERDICT_WARN)
        grid_set(cells, column, TONE_BAD, "FAIL");
    else if (worst == VERDICT_WARN || unread)
        grid_set(cells, column, TONE_WARN, worst == VERDICT_WARN ? "warn" : "unread");
    else if (is_gpu)
        grid_set(cells, column, TONE_PLAIN, "ok");
}

static const char *test_at(const json_t *tests, size_t position) {
    return json_string_value(json_array_get(tests, position));
}

static grid build(check_grid *self) {
    grid cells = {0};
    size_t count = json_array_size(self->tests);
    grid_add_column(&cells, KEY_DEVICE, COLUMN_KEY);
    for (size_t j = 0; j < count; j++)
        grid_add_column(&cells, test_at(self->tests, j), COLUMN_RIGHT);
    size_t health = grid_add_column(&cells, KEY_HEALTH, COLUMN_RIGHT);
    for (size_t i = 0; count && i < json_array_size(self->record->devices); i++) {
        const json_t *entry = json_array_get(self->record->devices, i);
        const char *id = props_text(entry, KEY_ID);
        if (!id)
            continue;
        grid_add_row(&cells);
        grid_set(&cells, 0, TONE_PLAIN, id);
        for (size_t j = 0; j < count; j++) {
            cell own = cell_of(self->record, id, test_at(self->tests, j));
            grid_take(&cells, j + 1, looks[own.state].shade, cell_text(self, own));
            self->used[own.state] = true;
        }
        set_health(&cells, health, self->record, entry);
    }
    return cells;
}

/* Lists the tests of single devices, or else those of all the GPUs together. The products come
 * first, and otherwise the order is that of measuring. */
static json_t *list_tests(const run *record, bool of_devices) {
    json_t *tests = json_array();
    for (int products_only = 1; products_only >= 0; products_only--)
        for (size_t i = 0; i < record->result_count && json_array_size(tests) < MAX_TESTS; i++) {
            const result *item = record->results[i];
            if (is_in_row(record, item, NULL) != of_devices &&
                (!products_only || is_benchmark(item, BENCHMARK_GEMM)))
                list_add_once(tests, test_of(item));
        }
    return tests;
}

static void draw_joint_tests(const run *record, page *target) {
    json_t *tests = list_tests(record, false);
    char *line = NULL;
    for (size_t j = 0; j < json_array_size(tests); j++) {
        cell own = cell_of(record, NULL, test_at(tests, j));
        text_append(&line, "; ", test_at(tests, j));
        if (own.state != STATE_OK || !shows_rate(own))
            text_append(&line, " ", looks[own.state].wide);
        if (shows_rate(own))
            text_append(&line, " ", format_rate(own.shown->rate.median, own.shown->unit).text);
    }
    if (line)
        page_note(target, TONE_PLAIN, "together", line);
    free(line);
    json_decref(tests);
}

static void draw_legend(const check_grid *self, page *target) {
    char *line = xformat("Products are in %s, and transfers in GB/s.", self->unit.unit);
    if (list_has(self->tests, "warm"))
        text_append(&line, " ", "\"warm\" is the sustained rate.");
    if (self->is_narrow && self->used[STATE_UNJUDGED])
        text_append(&line, " ", "\"?\" means unjudged.");
    if (self->used[STATE_ABSENT] || (self->is_narrow && self->used[STATE_NOT_RUN]))
        text_append(&line, " ", "\"-\" means not run.");
    if (!list_has(self->tests, BENCHMARK_MEMTEST))
        text_append(&line, " ", "The memory test was not run.");
    const char *hint = "--verbose gives every table.";
    if (target->is_brief && strlen(line) + 1 + strlen(hint) <= target->width)
        text_append(&line, " ", hint);
    page_note(target, TONE_FAINT, NULL, line);
    free(line);
}

void check_draw_grid(const run *record, page *target) {
    check_grid self = {.record = record, .tests = list_tests(record, true)};
    double fastest = 0;
    for (size_t i = 0; i < record->result_count; i++)
        if (is_product(record->results[i]) && !is_in_row(record, record->results[i], NULL))
            fastest = fmax(fastest, record->results[i]->rate.median);
    self.unit = rate_scale_for(fastest, UNIT_GFLOPS);
    grid cells = build(&self);
    if (!page_fits(target, &cells)) {
        grid_clear(&cells);
        self.is_narrow = true;
        cells = build(&self);
    }
    bool has_rows = cells.row_count > 0;
    page_table(target, &cells);
    draw_joint_tests(record, target);
    if (has_rows)
        draw_legend(&self, target);
    json_decref(self.tests);
}
