/* Draws what the nodes were held to, and what was left unchecked. */
#include "base/alloc.h"
#include "base/text.h"
#include "report/layout/sign_off/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Takes ownership of `text`. */
static void add_row(grid *cells, const char *subject, char *text) {
    grid_add_row(cells);
    grid_set(cells, 0, TONE_STRONG, subject);
    grid_take(cells, 1, TONE_PLAIN, text);
}

static grid two_columns(const char *first, const char *second) {
    grid cells = {0};
    grid_add_column(&cells, first, 0);
    grid_add_column(&cells, second, 0);
    return cells;
}

/* Returns a duration as it would be typed, such as 7d. */
static char *duration_text(double seconds) {
    static const struct {
        double seconds;
        const char *unit;
    } units[] = {{86400, "d"}, {3600, "h"}, {60, "m"}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (fmod(seconds, units[i].seconds) == 0)
            return xformat("%g%s", seconds / units[i].seconds, units[i].unit);
    return xformat("%gs", seconds);
}

static char *check_text(const json_t *row) {
    const char *command = props_text(row, KEY_SUBCOMMAND), *level = props_text(row, KEY_LEVEL);
    size_t nodes = (size_t)props_int(row, KEY_NODES, 0);
    long long gpus = props_int(row, KEY_EXPECTED_GPUS, 0);
    double seconds = props_real(row, KEY_ASKED_SECONDS);
    char *text = xformat("%zu node%s ran %s", nodes, sign_off_plural(nodes),
                         !command   ? "an unknown command"
                         : *command ? command
                                    : "the overview");
    char *duration = seconds > 0 ? duration_text(seconds) : NULL;
    char *expected = gpus ? xformat("%lld GPU%s", gpus, sign_off_plural((size_t)gpus)) : NULL;
    text_append(&text, " at the level ", level);
    text_append(&text, ", with a load of ", duration);
    text_append(&text, ", expecting ", expected);
    text_append(&text, ", ", props_bool(row, KEY_HAS_BASELINE) ? "against a baseline" : NULL);
    free(expected);
    free(duration);
    return text;
}

static char *runs_text(const run *record, const json_t *criteria) {
    size_t count = (size_t)props_int(criteria, KEY_RUN_COUNT, 0);
    const char *first = props_text(criteria, KEY_FIRST_RUN);
    char *text = xformat("%zu run%s", count, sign_off_plural(count));
    text_append(&text, ", started ", first);
    if (first && !props_is(criteria, KEY_LAST_RUN, first))
        text_append(&text, " to ", props_text(criteria, KEY_LAST_RUN));
    text_append(&text, ", judged by gemmbench ", record->version);
    return text;
}

static char *hosts_text(const sign_off *self, const json_t *criteria) {
    const json_t *unlisted = json_object_get(criteria, KEY_UNLISTED);
    char *text =
        xformat("every host of %s must have answered", props_text(criteria, KEY_HOST_LIST));
    char *names = json_array_size(unlisted) ? sign_off_names(self, unlisted) : NULL;
    text_append(&text, "; not on that list, but judged too: ", names);
    free(names);
    return text;
}

/* Returns "600 TFLOP/s", with a range if the floors differ and a count if some members had none. */
static char *floor_text(const json_t *row, const char *key) {
    const json_t *range = json_object_get(row, key);
    const char *unit = props_text(range, KEY_UNIT);
    if (!unit)
        return xstrdup("none");
    short_text least = format_rate(props_real(range, KEY_MIN), unit);
    short_text most = format_rate(props_real(range, KEY_HIGHEST), unit);
    long long held = props_int(range, KEY_MEMBERS, 0), all = props_int(row, KEY_MEMBERS, 0);
    char *text = xstrdup(least.text),
         *share = held < all ? xformat("%lld of %lld", held, all) : NULL;
    text_append(&text, " to ", strcmp(least.text, most.text) != 0 ? most.text : NULL);
    text_append(&text, ", for ", share);
    free(share);
    return text;
}

static void draw_floors(const sign_off *self, const json_t *rows) {
    static const char *const titles[] = {"model", "case", "by the model's figure", "by your limit",
                                         "by the fleet"};
    grid cells = {0};
    grid_add_column(&cells, "group", COLUMN_KEY | COLUMN_RIGHT);
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        grid_add_column(&cells, titles[i], i < 2 ? 0 : COLUMN_RIGHT);
    const char *model = props_text(json_array_get(rows, 0), KEY_MODEL);
    bool has_one_model = model != NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        has_one_model = has_one_model && props_is(json_array_get(rows, i), KEY_MODEL, model);
    for (size_t i = 0; i < json_array_size(rows) && sign_off_has_room(self, i); i++) {
        const json_t *row = json_array_get(rows, i);
        double by_group = props_real(row, KEY_BY_GROUP);
        const char *unit = props_text(row, KEY_UNIT);
        grid_add_row(&cells);
        grid_take(&cells, 0, TONE_PLAIN, xformat("%lld", (long long)props_int(row, KEY_GROUP, 0)));
        grid_set(&cells, 1, TONE_PLAIN, has_one_model ? NULL : props_text(row, KEY_MODEL));
        grid_set(&cells, 2, TONE_PLAIN, props_text(row, KEY_CASE));
        grid_take(&cells, 3, TONE_PLAIN, floor_text(row, KEY_BY_MODEL));
        grid_take(&cells, 4, TONE_PLAIN, floor_text(row, KEY_BY_LIMIT));
        grid_set(&cells, 5, TONE_PLAIN,
                 by_group > 0 && unit ? format_rate(by_group, unit).text : "none");
    }
    size_t left_out = json_array_size(rows) - cells.row_count;
    if (cells.row_count)
        page_heading(self->page, 3, "a device fails under these rates",
                     has_one_model ? model : NULL);
    page_table(self->page, &cells);
    sign_off_note_rest(self, left_out);
}

void sign_off_draw_criteria(const sign_off *self) {
    const json_t *criteria = json_object_get(self->record->details, KEY_CRITERIA);
    const json_t *checks = json_object_get(criteria, KEY_CHECKS);
    grid cells = two_columns("of", "criterion");
    add_row(&cells, "evidence", runs_text(self->record, criteria));
    size_t shown = 0;
    for (; shown < json_array_size(checks) && sign_off_has_room(self, shown); shown++)
        add_row(&cells, "tests", check_text(json_array_get(checks, shown)));
    add_row(&cells, "faults",
            xstrdup("a wrong answer, a hardware fault or an unfinished run rejects its node"));
    add_row(&cells, "speed",
            xformat("a device may warn from %g%% under others like it, and fails from %g%% under "
                    "them%s",
                    props_real(criteria, KEY_WARN_PERCENT), props_real(criteria, KEY_FAIL_PERCENT),
                    props_bool(criteria, KEY_FAIL_IS_EXACT)
                        ? ""
                        : ", unless their spread explains that"));
    size_t earlier = (size_t)props_int(criteria, KEY_BASELINE_RUNS, 0);
    if (earlier)
        add_row(&cells, "drift",
                xformat("each device is also held against its own rates in %zu earlier run%s",
                        earlier, sign_off_plural(earlier)));
    if (props_text(criteria, KEY_HOST_LIST))
        add_row(&cells, "hosts", hosts_text(self, criteria));
    if (props_real(criteria, KEY_MAX_AGE_SECONDS) >= 0) {
        char *age = duration_text(props_real(criteria, KEY_MAX_AGE_SECONDS));
        add_row(&cells, "age", xformat("each host and GPU must have a run from the last %s", age));
        free(age);
    }
    page_heading(self->page, 2, "criteria", NULL);
    page_table(self->page, &cells);
    sign_off_note_rest(self, json_array_size(checks) - shown);
    draw_floors(self, json_object_get(criteria, KEY_FLOORS));
}

/* The cases of a gap, if it has any, follow these words. */
static const char *const gap_words[GAP_COUNT][2] = {
    [GAP_SPEED] = {"speed", "there is no reference for "},
    [GAP_HEALTH] = {"health", "no run read it for the whole node; check does"},
    [GAP_SENSORS] = {"sensors", "some could not be read, so a fault there would go unseen"},
    [GAP_SKIPPED] = {"skipped tests", ""},
    [GAP_DEVICES] = {"other devices", "no run measured the whole node"},
    [GAP_DATE] = {"present state", "a run is old, or its date cannot be believed"},
    [GAP_MOVED] = {"slots",
                   "the node may be at fault, since a GPU passed elsewhere after it failed as "},
    [GAP_SHARED] = {"shared faults", "the node's link or job failed, and no one node was blamed"},
    [GAP_MEMORY] = {"memory", "no memory test was run on the whole node"},
    [GAP_SUSTAINED] = {"sustained load",
                       "no long load was run on the whole node to test its cooling and power"},
    [GAP_LINKS] = {"links between GPUs", "no traffic was sent over them"},
    [GAP_COMPARISON] = {"likeness to the fleet", "no other node ran "},
};

/* Maps each text of one kind of gap to the hosts that have it. */
static json_t *hosts_by_gap(const sign_off *self, node_gap gap) {
    json_t *hosts = json_object(), *node;
    size_t position;
    json_array_foreach (self->nodes, position, node) {
        json_t *cases = json_object_get(json_object_get(node, KEY_UNCHECKED), node_gap_name(gap));
        if (!cases)
            continue;
        char *names = list_join(cases, ", ");
        char *text = xformat("%s%s", gap_words[gap][1], names ? names : "");
        if (!json_object_get(hosts, text))
            props_set(hosts, text, json_array());
        list_add(json_object_get(hosts, text), value_text(sign_off_host(node)));
        free(text);
        free(names);
    }
    return hosts;
}

/* Returns how many rows the page had no room for. */
static size_t add_gap_rows(const sign_off *self, node_gap gap, grid *cells) {
    size_t answered = json_array_size(self->nodes) - self->counts[NODE_SILENT], left_out = 0;
    json_t *by_text = hosts_by_gap(self, gap), *hosts;
    const char *text;
    json_object_foreach (by_text, text, hosts) {
        if (!sign_off_has_room(self, cells->row_count)) {
            left_out++;
            continue;
        }
        add_row(cells, gap_words[gap][0], xstrdup(text));
        grid_take(cells, 2, TONE_PLAIN,
                  json_array_size(hosts) == answered ? xstrdup("all")
                                                     : sign_off_names(self, hosts));
    }
    json_decref(by_text);
    return left_out;
}

void sign_off_draw_gaps(const sign_off *self) {
    const json_t *criteria = json_object_get(self->record->details, KEY_CRITERIA);
    grid cells = two_columns("what", "why");
    grid_add_column(&cells, "nodes", 0);
    size_t left_out = 0;
    for (node_gap gap = 0; gap < GAP_COUNT; gap++)
        left_out += add_gap_rows(self, gap, &cells);
    if (self->unreadable)
        add_row(&cells, "unreadable files",
                xstrdup("they are listed above, and may hold faults of accepted nodes"));
    if (!props_text(criteria, KEY_HOST_LIST))
        add_row(&cells, "silent nodes",
                xstrdup("--expect-hosts was not given, so a node with no file goes unnoticed"));
    if (isnan(props_real(criteria, KEY_MAX_AGE_SECONDS)))
        add_row(&cells, "age of the runs", xstrdup("--max-age was not given"));
    if (!props_int(criteria, KEY_BASELINE_RUNS, 0))
        add_row(&cells, "drift", xstrdup("no earlier runs were given as --baseline"));
    if (cells.row_count)
        page_heading(self->page, 2, "not checked", NULL);
    page_table(self->page, &cells);
    sign_off_note_rest(self, left_out);
}
