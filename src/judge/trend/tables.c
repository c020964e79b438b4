#include "judge/trend/tables.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/sizes.h"
#include "judge/trend/counters.h"
#include "judge/trend/findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* These bounds keep a saved trend small enough to load again. docs/trend.md states them. */
enum {
    MOST_DEVICE_ROWS = 10000,
    MOST_DATED_ROWS = 50000,
    FEWEST_RUNS = 100, /* A history is not thinned to fewer runs than this. */
    LATEST_RUNS = 20,  /* These are kept when it is thinned. */
    LONGEST_CELL = 160,
};

static void set_short_text(json_t *row, const char *key, const char *text) {
    char *cut = text ? xformat("%.*s", LONGEST_CELL, text) : NULL;
    props_set_text(row, key, cut);
    free(cut);
}

static void set_count(json_t *row, const char *key, double count) {
    props_set(row, key, fabs(count) < 0x1p63 ? json_integer((json_int_t)count) : json_null());
}

static const char *state_of(const trend_device *device) {
    return device_is_worse(device) ? TREND_STATE_WORSE
           : device->worst         ? "bad run"
           : device->shares_loss   ? "shared loss"
           : device->is_last_low   ? "last run slow"
           : device->is_judged     ? TREND_STATE_STEADY
                                   : TREND_STATE_UNTOLD;
}

static json_t *add_row(json_t *rows, const trend_device *device, const trend_visit *visit) {
    json_t *row = json_object();
    set_short_text(row, KEY_HOST, visit->host);
    set_short_text(row, KEY_DEVICE, visit->id);
    props_set_text(row, KEY_STATE, state_of(device));
    list_add(rows, row);
    return row;
}

/* A loss that was found stands for the change, since it may lie in only one of the cases. */
static double change_of(const trend_device *device, quantity which) {
    const loss *lost = &device->losses[which];
    return lost->shape.is_found ? -lost->fit.loss : device->moved[which];
}

static void add_device_row(json_t *rows, const trend_device *device) {
    json_t *row = add_row(rows, device, device->last);
    props_set_int(row, KEY_RUN_COUNT, (int64_t)device->count);
    props_set_real(row, "rate_change_percent",
                   round(1000 * expm1(change_of(device, QUANTITY_RATE))) / 10 + 0.0); /* never -0 */
    set_count(row, "temperature_change_c", round(-change_of(device, QUANTITY_HEAT)));
    bool is_read[COUNTER_COUNT] = {0};
    for (const trend_visit *visit = device->visits; visit <= device->last; visit++)
        for (counter_kind i = 0; i < COUNTER_COUNT; i++)
            is_read[i] |= !isnan(counter_reading(visit, i));
    static const char *const keys[COUNTER_COUNT] = {[COUNTER_CORRECTED] = "new_corrected_errors",
                                                    [COUNTER_ROWS] = "new_remapped_rows",
                                                    [COUNTER_PAGES] = "new_retired_pages"};
    for (counter_kind i = 0; i < COUNTER_COUNT; i++)
        if (keys[i])
            set_count(row, keys[i], is_read[i] ? device->growths[i].amount : NAN);
    props_set_text(row, KEY_FIRST_RUN, clock_utc_of(device->visits->started).text);
    props_set_text(row, KEY_LAST_RUN, clock_utc_of(device->last->started).text);
    set_short_text(row, KEY_MODEL, device->last->model);
    set_short_text(row, KEY_SERIAL, device->last->serial);
    set_short_text(row, KEY_IDENTITY, device->last->identity);
}

/* A visit with no rate still has a row, for its counters and its fault. */
static size_t rows_of(const trend_visit *visit) {
    return size_max(visit->figure_count, 1);
}

static void add_visit_rows(json_t *rows, const trend_device *device, const trend_visit *visit) {
    for (size_t i = 0; i < rows_of(visit) && json_array_size(rows) < MOST_DATED_ROWS; i++) {
        const trend_figure *figure = visit->figure_count ? &visit->figures[i] : NULL;
        json_t *row = add_row(rows, device, visit);
        props_set_text(row, KEY_DATE, clock_utc_of(visit->started).text);
        set_short_text(row, KEY_CASE, figure ? figure->what->title : NULL);
        props_set_real(row, KEY_RATE, figure ? figure->rate : NAN);
        set_short_text(row, KEY_UNIT, figure ? figure->what->unit : NULL);
        props_set_real(row, KEY_TEMPERATURE_C, figure ? figure->degrees : NAN);
        for (counter_kind which = 0; which < COUNTER_COUNT; which++)
            set_count(row, counter_describe(which)->key, counter_reading(visit, which));
        props_set_text(row, KEY_FAULT, visit->fault ? verdict_name(visit->verdict) : NULL);
        set_short_text(row, KEY_IDENTITY, visit->identity);
    }
}

/* If there are too many rows, a long history keeps every so many of its runs and of its faults,
 * with its worst fault and its latest runs. */
static json_t *rows_by_date(const trend *self, size_t total) {
    json_t *rows = json_array();
    size_t thinning = size_divide_up(total, MOST_DATED_ROWS);
    thinning += thinning > 1; /* This leaves room for the latest runs and the faults. */
    for (size_t i = 0; i < self->device_count; i++) {
        const trend_device *device = &self->devices[i];
        size_t stride = size_max(size_min(thinning, device->count / FEWEST_RUNS), 1);
        size_t fault_stride = size_min(size_divide_up(device->fault_count, FEWEST_RUNS), stride);
        for (size_t j = 0, faults = 0; j < device->count; j++) {
            const trend_visit *visit = &device->visits[j];
            if ((visit->fault && faults++ % size_max(fault_stride, 1) == 0) || j % stride == 0 ||
                j + LATEST_RUNS >= device->count || visit == device->worst)
                add_visit_rows(rows, device, visit);
        }
    }
    return rows;
}

static void add_note(json_t *notes, char *text) {
    list_add(notes, value_text(text));
    free(text);
}

static json_t *notes_of(const trend *self, const history *runs, size_t shown, size_t total) {
    json_t *notes = json_array();
    for (size_t i = 0; i < self->shared_count; i++)
        if (self->shared[i].quantity == QUANTITY_HEAT)
            add_note(notes, trend_shared_text(&self->shared[i]));
    if (runs->copy_count)
        add_note(notes, xformat("copies of runs that were counted once: %zu", runs->copy_count));
    if (runs->job_count)
        add_note(notes, xformat("runs of several hosts, whose rates belong to no one device: %zu",
                                runs->job_count));
    if (self->device_count > MOST_DEVICE_ROWS)
        add_note(notes, xformat("the saved table of devices has the worst %d of %zu",
                                MOST_DEVICE_ROWS, self->device_count));
    if (shown < total)
        add_note(notes, xformat("the saved table by date has %zu of %zu rows, though all were "
                                "judged; -b chooses a host or a device",
                                shown, total));
    return notes;
}

void trend_tabulate(const trend *self, const history *runs, run *into) {
    json_t *devices = json_array(), *details = json_object();
    size_t total = 0, worse = 0, count = 0;
    for (size_t i = 0; i < self->device_count; i++) {
        const trend_device *device = &self->devices[i];
        if (i < MOST_DEVICE_ROWS)
            add_device_row(devices, device);
        for (size_t j = 0; j < device->count; j++)
            total += rows_of(&device->visits[j]);
        worse += device_is_worse(device);
        count += device->last->id != NULL;
    }
    json_t *dated = rows_by_date(self, total);
    props_set_int(details, KEY_RUN_COUNT, (int64_t)runs->run_count);
    props_set_int(details, KEY_DEVICES, (int64_t)count);
    props_set_int(details, TREND_STATE_WORSE, (int64_t)worse);
    props_set_int(details, "rows_left_out", (int64_t)(total - json_array_size(dated)));
    props_set(details, KEY_NOTES, notes_of(self, runs, json_array_size(dated), total));
    props_set(into->tables, KEY_TREND_DEVICES, devices);
    props_set(into->tables, KEY_TREND, dated);
    props_set(into->details, KEY_TREND, details);
}
