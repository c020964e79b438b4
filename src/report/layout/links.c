#include "report/layout/links.h"

#include "base/alloc.h"
#include "base/units.h"
#include "record/hosts.h"
#include "record/links.h"
#include "report/layout/section.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_HOSTS_IN_TEXT = 10, MOST_HOSTS_IN_PICTURE = 16, MOST_RAILS = 64 };

/* What one rail measured between two hosts. A wrong pair has the rate WRONG_RATE. */
typedef struct cell {
    size_t one, other, rail;
    double rate;
} cell;

#define WRONG_RATE (-1.0)

typedef struct cell_list {
    cell *items;
    size_t count;
} cell_list;

static const json_t *links_member(const run *record, const char *key) {
    return json_object_get(json_object_get(record->details, KEY_LINKS), key);
}

const run *links_run(const layout *report) {
    return report->count == 1 && links_member(report->runs[0], KEY_RAILS) ? report->runs[0] : NULL;
}

/* A loaded file may hold anything, so a pair whose hosts are not listed is left out. */
static void add_rail(cell_list *cells, const run *record, size_t rail) {
    size_t hosts = json_array_size(links_member(record, KEY_HOSTS));
    const json_t *pairs =
        json_object_get(json_array_get(links_member(record, KEY_RAILS), rail), KEY_PAIRS);
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i), *rate = json_array_get(pair, PAIR_RATE);
        cell next = {(size_t)json_integer_value(json_array_get(pair, PAIR_ONE)),
                     (size_t)json_integer_value(json_array_get(pair, PAIR_OTHER)), rail,
                     json_is_number(rate) ? fmax(json_number_value(rate), 0) : WRONG_RATE};
        if (next.one >= next.other || next.other >= hosts)
            continue;
        cells->items = xgrow(cells->items, cells->count, sizeof *cells->items);
        cells->items[cells->count++] = next;
    }
}

static int compare_sizes(size_t one, size_t other) {
    return (one > other) - (one < other);
}

static int by_place(const void *left, const void *right) {
    const cell *one = left, *other = right;
    if (one->one != other->one)
        return compare_sizes(one->one, other->one);
    return one->other != other->other ? compare_sizes(one->other, other->other)
                                      : compare_sizes(one->rail, other->rail);
}

static int worst_first(const void *left, const void *right) {
    const cell *one = left, *other = right;
    return one->rate != other->rate ? (one->rate < other->rate ? -1 : 1) : by_place(left, right);
}

/* A pair that a rail measured several times keeps its best rate, unless it was once wrong. The
 * cells end in order of their rates. */
static void merge_repeats(cell_list *cells) {
    if (!cells->count)
        return;
    qsort(cells->items, cells->count, sizeof *cells->items, by_place);
    cell *last = cells->items;
    for (const cell *each = last + 1; each < cells->items + cells->count; each++) {
        if (by_place(last, each) != 0)
            *++last = *each;
        else if (last->rate != WRONG_RATE)
            last->rate = each->rate == WRONG_RATE ? WRONG_RATE : fmax(last->rate, each->rate);
    }
    cells->count = (size_t)(last + 1 - cells->items);
    qsort(cells->items, cells->count, sizeof *cells->items, worst_first);
}

/* Gives each host its position in the matrix, counted from 1, or 0. Returns the chosen names. */
static json_t *choose_hosts(const json_t *names, const cell_list *cells, size_t most,
                            size_t *positions) {
    size_t chosen = 0;
    for (const cell *each = cells->items; each < cells->items + cells->count; each++) {
        size_t more = (size_t)!positions[each->one] + !positions[each->other];
        if (chosen + more > most)
            continue;
        chosen += more;
        positions[each->one] = positions[each->other] = 1;
    }
    json_t *ids = json_array();
    for (size_t host = 0; host < json_array_size(names); host++) {
        const char *name = json_string_value(json_array_get(names, host));
        if (positions[host])
            list_add(ids, value_text(name ? name : "unknown"));
        positions[host] = positions[host] ? json_array_size(ids) : 0;
    }
    return ids;
}

static void set_cell(json_t *rows, size_t from, size_t to, double rate) {
    json_t *row = json_array_get(rows, from);
    if (json_is_null(json_array_get(row, to)))
        require_zero(json_array_set_new(
                         row, to, rate == WRONG_RATE ? value_text("WRONG") : value_real(rate)),
                     "json_array_set_new");
}

/* Returns the matrix of the rails from `first` to `end`, or NULL if they measured nothing. */
static json_t *matrix_of(const run *record, size_t first, size_t end, size_t most,
                         const char *subject) {
    const json_t *names = links_member(record, KEY_HOSTS);
    cell_list cells = {0};
    for (size_t rail = first; rail < end; rail++)
        add_rail(&cells, record, rail);
    if (!cells.count)
        return NULL;
    merge_repeats(&cells);
    size_t *positions = xcalloc(json_array_size(names), sizeof *positions);
    json_t *ids = choose_hosts(names, &cells, most, positions);
    json_t *rows = matrix_blank_cells(json_array_size(ids));
    for (const cell *each = cells.items; each < cells.items + cells.count; each++)
        if (positions[each->one] && positions[each->other]) {
            set_cell(rows, positions[each->one] - 1, positions[each->other] - 1, each->rate);
            set_cell(rows, positions[each->other] - 1, positions[each->one] - 1, each->rate);
        }
    json_t *title = json_array_size(names) > most
                        ? json_sprintf("GB/s each way%s; the %zu hosts of the worst pairs, of %zu",
                                       subject, json_array_size(ids), json_array_size(names))
                        : json_sprintf("GB/s each way%s", subject);
    free(positions);
    free(cells.items);
    return json_pack("{sososo}", KEY_TITLE, title, KEY_MATRIX_IDS, ids, KEY_MATRIX_CELLS, rows);
}

json_t *links_matrices(const run *record) {
    const json_t *rails = links_member(record, KEY_RAILS);
    json_t *matrices = json_array();
    for (size_t i = 0; i < json_array_size(rails) && i < MOST_RAILS; i++) {
        const json_t *rail = json_array_get(rails, i);
        char *subject = xformat(", on rail %lld", (long long)props_int(rail, KEY_RAIL, 0));
        json_t *matrix = matrix_of(record, i, i + 1, MOST_HOSTS_IN_PICTURE, subject);
        if (matrix) {
            props_set_real(matrix, KEY_MEDIAN, props_real(rail, KEY_USUAL));
            list_add(matrices, matrix);
        }
        free(subject);
    }
    return matrices;
}

void links_draw_exclusions(const run *record, page *target) {
    json_t *hosts = runs_failing_hosts(&record, 1);
    char *names = list_join(hosts, ","), *line = xformat("exclude: %s", names ? names : "no host");
    if (names || record->verdict > VERDICT_WARN)
        page_closing(target, TONE_PLAIN, line);
    free(line);
    free(names);
    json_decref(hosts);
}

void links_draw_matrix(const run *record, page *target) {
    size_t rails = json_array_size(links_member(record, KEY_RAILS));
    char *subject = rails > 1 ? xformat(", the lowest of %zu rails", rails) : xstrdup("");
    json_t *matrix = matrix_of(record, 0, rails, MOST_HOSTS_IN_TEXT, subject);
    if (matrix)
        matrix_draw(matrix, 2, "pairs of hosts", target);
    json_decref(matrix);
    free(subject);
}
