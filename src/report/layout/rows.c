#include "report/layout/rows.h"

#include "base/alloc.h"
#include "record/field.h"
#include "record/keys.h"
#include "record/versus.h"

#include <stdlib.h>
#include <string.h>

/* A loaded file could give every row different names, so the columns are limited. */
enum { MAX_COLUMNS = 128 };

/* The fields of these names are in the unit that their row names. */
static const char *const rate_keys[] = {KEY_RATE, KEY_MEDIAN, KEY_BEFORE, KEY_NOW,
                                        KEY_A,    KEY_B,      NULL};

static bool is_gflops(const json_t *row, const char *name) {
    return json_is_number(json_object_get(row, name)) &&
           (key_is_among(name, rate_keys) ? props_is(row, KEY_UNIT, UNIT_GFLOPS)
                                          : field_is_gflops(name));
}

rate_scale rows_gflops_scale(const json_t *rows) {
    double highest = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i), *value;
        const char *name;
        json_object_foreach (row, name, value)
            if (json_number_value(value) > highest && is_gflops(row, name))
                highest = json_number_value(value);
    }
    return rate_scale_for(highest, UNIT_GFLOPS);
}

char *rows_cell_text(const json_t *row, const char *name, rate_scale scale) {
    if (is_gflops(row, name))
        return xstrdup(format_scaled(props_real(row, name), scale).text);
    if (strcmp(name, KEY_UNIT) == 0 && props_is(row, KEY_UNIT, UNIT_GFLOPS))
        return xstrdup(scale.unit);
    return field_text(name, json_object_get(row, name));
}

/* Adds a column for each name in `rows`, and records its position in `positions`. */
static void add_columns(grid *cells, const json_t *rows, size_t keys, rate_scale scale,
                        json_t *positions) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name;
        json_t *value;
        json_object_foreach (json_array_get(rows, i), name, value) {
            if (!json_object_get(positions, name) && cells->column_count < MAX_COLUMNS) {
                char *title =
                    field_is_gflops(name) ? field_rate_title(name, scale) : field_title(name);
                bool key = cells->column_count < keys ||
                           (cells->column_count == 1 && json_object_get(positions, KEY_HOST));
                size_t added = grid_add_column(cells, title, key ? COLUMN_KEY : 0);
                props_set_int(positions, name, (int64_t)added);
                free(title);
            }
            size_t column = (size_t)props_int(positions, name, MAX_COLUMNS);
            if (json_is_number(value) && column < cells->column_count)
                cells->columns[column].flags |= COLUMN_RIGHT;
        }
    }
}

void rows_draw(page *target, int level, const char *name, const char *detail, const json_t *rows) {
    rows_draw_keyed(target, level, name, detail, rows, 1);
}

void rows_draw_bare(page *target, const json_t *rows) {
    rows_draw_keyed(target, 0, NULL, NULL, rows, 1);
}

void rows_draw_keyed(page *target, int level, const char *name, const char *detail,
                     const json_t *rows, size_t keys) {
    grid cells = {0};
    json_t *positions = json_object(), *value;
    const char *key;
    rate_scale scale = rows_gflops_scale(rows);
    add_columns(&cells, rows, keys, scale, positions);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        grid_add_row(&cells);
        json_object_foreach (json_array_get(rows, i), key, value)
            if (json_object_get(positions, key))
                grid_take(&cells, (size_t)props_int(positions, key, 0), TONE_PLAIN,
                          rows_cell_text(json_array_get(rows, i), key, scale));
    }
    if (grid_width(&cells)) {
        char *title = name ? field_title(name) : NULL;
        if (title)
            page_heading(target, level, title, detail);
        page_table(target, &cells);
        free(title);
    }
    grid_clear(&cells);
    json_decref(positions);
}

const char *rows_warning_mark(const json_t *warnings) {
    return json_array_size(warnings) ? "warning" : NULL;
}
