#include "input/shapes.h"

#include "base/alloc.h"
#include "gemm/problem.h"
#include "input/table.h"

static const table_column columns[] = {
    {"m", COLUMN_COUNT, true, GEMM_MAX_DIMENSION},
    {"n", COLUMN_COUNT, true, GEMM_MAX_DIMENSION},
    {"k", COLUMN_COUNT, true, GEMM_MAX_DIMENSION},
    {"name", COLUMN_TEXT, false, 0},
    {0},
};

status shapes_read(const char *path, json_t **shapes) {
    status outcome = table_read(path, columns, shapes);
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(*shapes); i++)
        require_zero(json_object_del(json_array_get(*shapes, i), "line"), "json_object_del");
    return outcome;
}
