#include "input/shapes.h"

#include "base/alloc.h"
#include "input/table.h"

status shapes_read(const char *path, double max_dimension, json_t **shapes) {
    const table_column columns[] = {
        {"m", COLUMN_COUNT, true, max_dimension},
        {"n", COLUMN_COUNT, true, max_dimension},
        {"k", COLUMN_COUNT, true, max_dimension},
        {"name", COLUMN_TEXT, false, 0},
        {0},
    };
    status outcome = table_read(path, columns, shapes);
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(*shapes); i++)
        require_zero(json_object_del(json_array_get(*shapes, i), KEY_LINE), "json_object_del");
    return outcome;
}
