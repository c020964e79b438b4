#include "report/layout/rows.h"

#include "record/field.h"
#include "record/keys.h"

#include <stdlib.h>

/* A loaded file could give every row different names, so the columns are limited. */
enum { MAX_COLUMNS = 128 };

/* Adds a column for each name in `rows`, and records its position in `positions`. */
static void add_columns(grid *cells, const json_t *rows, size_t keys, json_t *positions) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name;
        json_t *value;
        json_object_foreach (json_array_get(rows, i), name, value) {
            if (!json_object_get(positions, name) && cells->column_count < MAX_COLUMNS) {
                char *title = field_title(name);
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
    add_columns(&cells, rows, keys, positions);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        grid_add_row(&cells);
        json_object_foreach (json_array_get(rows, i), key, value)
            if (json_object_get(positions, key))
                grid_take(&cells, (size_t)props_int(positions, key, 0), TONE_PLAIN,
                          field_text(key, value));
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
