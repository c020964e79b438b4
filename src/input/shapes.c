#include "input/shapes.h"

#include "base/alloc.h"
#include "input/shape_row.h"
#include "input/tunable_op.h"

#include <stdlib.h>

static void add_note(json_t *notes, char *sentence) {
    list_add(notes, value_text(sentence));
    free(sentence);
}

/* Returns whether anything in the table was left out. */
static bool note_left_out(const shape_reader *reader, table_contents *table, json_t *notes) {
    size_t earlier = json_array_size(notes);
    for (shape_column each = 0; each < SHAPE_COLUMN_COUNT; each++) {
        const char *heading = props_text(table->headings, shape_key(each).text);
        if (heading && !reader->is_used[each])
            list_add_once(table->others, heading);
        if (reader->is_overruled[each])
            add_note(notes,
                     xformat("--%s takes the place of the table's own", shape_key(each).text));
    }
    char *others = list_join(table->others, ", ");
    if (others)
        add_note(notes, xformat("left out of the measurement: %s", others));
    free(others);
    return json_array_size(notes) > earlier;
}

/* Returns a new list with the first of each set of equal shapes. */
static json_t *without_repeats(const json_t *shapes) {
    json_t *seen = json_object(), *kept = json_array();
    for (size_t i = 0; i < json_array_size(shapes); i++) {
        char *key = json_dumps(json_array_get(shapes, i), JSON_COMPACT);
        if (!props_bool(seen, key))
            list_add(kept, json_incref(json_array_get(shapes, i)));
        props_set_bool(seen, key, true);
        free(key);
    }
    json_decref(seen);
    return kept;
}

/* Returns a new list of the shapes to measure. Rows that differed only in what was left out, such
 * as the kernels that a tuner tried, are one product. */
static json_t *conclude(const shape_reader *reader, table_contents *table, json_t *all,
                        json_t *notes) {
    json_t *kept = note_left_out(reader, table, notes) ? without_repeats(all) : json_incref(all);
    size_t count = json_array_size(kept);
    if (count < json_array_size(all))
        add_note(notes, xformat("its %zu rows hold %zu different product%s; each is measured once",
                                json_array_size(all), count, count == 1 ? "" : "s"));
    if (reader->has_exchanged)
        list_add_once(notes, "its products are column-major, so the results show them with m and "
                             "n exchanged, and with the layout reversed");
    return kept;
}

status shapes_parse(const char *title, const char *text, const json_t *options, int64_t max_count,
                    json_t **shapes, json_t *notes) {
    table_contents table;
    status outcome = tunable_op_is_file(text)
                         ? tunable_op_parse(title, text, &table)
                         : table_pick(title, text, &(table_form){.columns = shape_columns}, &table);
    shape_reader reader = shape_reader_of(&table, options, max_count);
    json_t *all = json_array();
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(table.rows); i++) {
        const json_t *row = json_array_get(table.rows, i);
        list_add(all, json_object());
        if (shape_row_read(&reader, row, json_array_get(all, i)) != STATUS_OK)
            outcome = table_blame(title, props_int(row, KEY_LINE, 0));
    }
    if (outcome == STATUS_OK)
        *shapes = conclude(&reader, &table, all, notes);
    json_decref(all);
    table_contents_clear(&table);
    return outcome;
}
