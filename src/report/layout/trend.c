#include "report/layout/trend.h"

#include "base/alloc.h"
#include "base/text.h"
#include "report/layout/rows.h"

#include <stdlib.h>
#include <string.h>

/* A terminal shows no more than this. A small set has no more than MOST_HISTORIES devices. */
enum { MOST_DEVICES = 16, MOST_HISTORIES = 9, MOST_DATES = 12, MOST_CASES = 12 };

const run *trend_run(const run *const *runs, size_t count) {
    return count == 1 && json_object_get(runs[0]->tables, KEY_TREND) &&
                   props_is(runs[0]->details, KEY_SUBCOMMAND, SUBCOMMAND_TREND)
               ? runs[0]
               : NULL;
}

static void draw_remark(page *target, char *text) {
    page_note(target, TONE_FAINT, NULL, text);
    free(text);
}

static bool have_same(const json_t *one, const json_t *other, const char *key) {
    return json_equal(json_object_get(one, key), json_object_get(other, key));
}

static void copy_field(json_t *to, const json_t *from, const char *key) {
    if (json_object_get(from, key))
        props_set(to, key, json_incref(json_object_get(from, key)));
}

/* Returns a row for one date, with a column for each case, and the highest temperature. */
static json_t *row_of_date(const json_t *rows, size_t first, size_t end, const json_t *device,
                           rate_scale gflops, json_t *cases) {
    static const char *const keys[] = {KEY_ECC_CORRECTED, KEY_REMAPPED_ROWS, KEY_RETIRED_PAGES};
    const json_t *last = json_array_get(rows, end - 1);
    json_t *row = json_object(), *hottest = NULL;
    const char *date = props_text(last, KEY_DATE);
    char *minute =
        xformat("%.10s %.5s", date ? date : "", date && strlen(date) > 11 ? date + 11 : "");
    props_set_text(row, KEY_DATE, minute);
    free(minute);
    for (size_t i = first; i < end; i++) {
        json_t *each = json_array_get(rows, i);
        char *title = xstrdup(props_text(each, KEY_CASE));
        rate_scale scale = props_is(each, KEY_UNIT, UNIT_GFLOPS)
                               ? gflops
                               : (rate_scale){props_text(each, KEY_UNIT), 1};
        text_append(&title, " ", scale.unit);
        if (title)
            props_set_bool(cases, title,
                           props_bool(cases, title) || json_object_size(cases) < MOST_CASES);
        if (title && props_bool(cases, title))
            props_set_real(row, title, props_real(each, KEY_RATE) / scale.divisor);
        free(title);
        if (props_real(each, KEY_TEMPERATURE_C) >
            (hottest ? props_real(hottest, KEY_TEMPERATURE_C) : 0))
            hottest = each;
    }
    copy_field(row, hottest, KEY_TEMPERATURE_C);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        copy_field(row, last, keys[i]);
    for (size_t i = first; i < end; i++)
        if (props_text(json_array_get(rows, i), KEY_FAULT))
            copy_field(row, json_array_get(rows, i), KEY_FAULT);
    if (!have_same(last, device, KEY_HOST) || !have_same(last, device, KEY_DEVICE)) {
        char *place = xstrdup(props_text(last, KEY_HOST));
        text_append(&place, " ", props_text(last, KEY_DEVICE));
        props_set_text(row, "then_in", place);
        free(place);
    }
    return row;
}

/* Returns the position after the rows that have the same value as the one at `first`. */
static size_t end_of_same(const json_t *rows, size_t first, size_t limit, const char *key) {
    size_t end = first + 1;
    while (end < limit && have_same(json_array_get(rows, first), json_array_get(rows, end), key))
        end++;
    return end;
}

static rate_scale scale_of_device(const json_t *rows, size_t first, size_t end) {
    json_t *own = json_array();
    for (size_t i = first; i < end; i++)
        list_add(own, json_incref(json_array_get(rows, i)));
    rate_scale scale = rows_gflops_scale(own);
    json_decref(own);
    return scale;
}

/* A long history is shown by its first date, its latest ones, and as many of its faults. */
static void draw_history(page *target, const json_t *device, const json_t *rows, size_t first,
                         size_t end) {
    json_t *shown = json_array(), *cases = json_object();
    rate_scale scale = scale_of_device(rows, first, end);
    size_t dates = 0, faults = 0;
    for (size_t i = first; i < end; i = end_of_same(rows, i, end, KEY_DATE))
        dates++;
    for (size_t i = first, next, left = dates; i < end; i = next, left--) {
        next = end_of_same(rows, i, end, KEY_DATE);
        if (i == first || left < MOST_DATES ||
            (props_text(json_array_get(rows, i), KEY_FAULT) && faults++ < MOST_DATES))
            list_add(shown, row_of_date(rows, i, next, device, scale, cases));
    }
    char *title = xstrdup(props_text(device, KEY_HOST));
    char *detail = xstrdup(props_text(device, KEY_MODEL));
    text_append(&title, " ", props_text(device, KEY_DEVICE));
    if (!title || !props_is(device, KEY_IDENTITY, title))
        text_append(&detail, ", ", props_text(device, KEY_IDENTITY));
    page_heading(target, 2, title, detail);
    rows_draw_bare(target, shown);
    if (json_array_size(shown) < dates || json_object_size(cases) > MOST_CASES)
        draw_remark(
            target,
            xformat("this shows %zu of %zu dates, and up to %d cases; --output csv has the rest",
                    json_array_size(shown), dates, MOST_CASES));
    free(detail);
    free(title);
    json_decref(cases);
    json_decref(shown);
}

/* Both tables have their devices in the same order. */
static void draw_histories(page *target, const json_t *devices, const json_t *rows) {
    size_t count = json_array_size(devices), first = 0, drawn = 0;
    for (; drawn < count && drawn < MOST_HISTORIES && first < json_array_size(rows); drawn++) {
        const json_t *device = json_array_get(devices, drawn);
        if (count > MOST_HISTORIES && (props_is(device, KEY_STATE, TREND_STATE_STEADY) ||
                                       props_is(device, KEY_STATE, TREND_STATE_UNTOLD)))
            break;
        size_t end = end_of_same(rows, first, json_array_size(rows), KEY_IDENTITY);
        draw_history(target, device, rows, first, end);
        first = end;
    }
    if (drawn < count)
        page_heading(target, 2, "other devices",
                     "trend -b HOST shows their dates, and --save trend.html plots them");
}

static void draw_first_devices(page *target, const json_t *devices, const char *detail) {
    static const char *const long_keys[] = {KEY_FIRST_RUN, KEY_LAST_RUN, KEY_MODEL, KEY_SERIAL,
                                            KEY_IDENTITY};
    json_t *shown = json_array();
    for (size_t i = 0; i < json_array_size(devices) && i < MOST_DEVICES; i++) {
        json_t *row = json_copy(json_array_get(devices, i));
        for (size_t j = 0; j < COUNT_OF(long_keys); j++)
            json_object_del(row, long_keys[j]);
        list_add(shown, row);
    }
    rows_draw(target, 2, KEY_DEVICES, detail, shown);
    if (json_array_size(devices) > MOST_DEVICES)
        draw_remark(target,
                    xformat("these are the first %d; --output md lists more", MOST_DEVICES));
    json_decref(shown);
}

void trend_draw_tables(const run *record, page *target) {
    const json_t *details = json_object_get(record->details, KEY_TREND);
    const json_t *devices = json_object_get(record->tables, KEY_TREND_DEVICES);
    const json_t *rows = json_object_get(record->tables, KEY_TREND);
    const json_t *notes = json_object_get(details, KEY_NOTES);
    long long count = props_int(details, KEY_DEVICES, 0),
              runs = props_int(details, KEY_RUN_COUNT, 0);
    char *detail = xformat("%lld of %lld getting worse, in %lld run%s",
                           (long long)props_int(details, TREND_STATE_WORSE, 0), count, runs,
                           runs == 1 ? "" : "s");
    if (target->width)
        draw_first_devices(target, devices, detail);
    else
        rows_draw(target, 2, KEY_DEVICES, detail, devices);
    free(detail);
    for (size_t i = 0; i < json_array_size(notes); i++)
        page_note(target, TONE_PLAIN, "note", json_string_value(json_array_get(notes, i)));
    if (target->width)
        draw_histories(target, devices, rows);
    else
        rows_draw(target, 2, "by date", NULL, rows);
}
