/* A typed table, as --limits and --shapes read it. Accepted rows obey their columns, and read the
 * same when they are saved again with every cell quoted. Accepted shapes can be planned. */
#include "fuzz.h"

#include "base/dtype.h"
#include "base/text.h"
#include "input/shapes.h"
#include "input/table_text.h"
#include "judge/node/limit.h"

#include <stdio.h>

static const table_column shape_columns[] = {
    {"m", COLUMN_COUNT, true, 1e6},
    {"n", COLUMN_COUNT, true, 1e6},
    {"k", COLUMN_COUNT, true, 0},
    {"name", COLUMN_TEXT, false, 0},
    {0},
};

static void check_cell(const table_column *column, const json_t *cell) {
    if (!cell) {
        require(!column->required);
    } else if (column->kind == COLUMN_TEXT) {
        require(json_string_length(cell) > 0 && fuzz_is_utf8(json_string_value(cell)));
    } else {
        require(column->kind == COLUMN_COUNT ? json_is_integer(cell) : json_is_real(cell));
        require(json_number_value(cell) > 0);
        require(column->max == 0 || json_number_value(cell) <= column->max);
    }
}

/* The leading tab keeps a first cell that starts with # from reading as a comment. */
static void write_cell(FILE *out, const json_t *cell) {
    fputs("\"\t", out);
    if (json_is_number(cell))
        fprintf(out, "%.17e", json_number_value(cell));
    for (const char *at = json_string_value(cell); at && *at; at++)
        fprintf(out, *at == '"' ? "%c\"" : "%c", *at);
    fputs("\",", out);
}

static void drop_lines(json_t *rows) {
    int64_t previous = 1;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        int64_t line = props_int(json_array_get(rows, i), "line", 0);
        require(line > previous);
        previous = line;
        require(json_object_del(json_array_get(rows, i), "line") == 0);
    }
}

static void check_saved_again(const table_column *columns, json_t *rows) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fputs(u8"\ufeff", out); /* so that the encoding is certain */
    for (const table_column *column = columns; column->name; column++)
        fprintf(out, "%s,", column->name);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        fputs("\r\n", out);
        for (const table_column *column = columns; column->name; column++) {
            const json_t *cell = json_object_get(json_array_get(rows, i), column->name);
            check_cell(column, cell);
            write_cell(out, cell);
        }
    }
    require(fclose(out) == 0);
    json_t *again = NULL;
    require(table_parse("again", text, size, columns, &again) == STATUS_OK);
    drop_lines(again);
    require(json_equal(again, rows));
    json_decref(again);
    free(text);
}

static void check_limits(json_t *rows) {
    status outcome = limits_normalise("typed", rows);
    if (outcome != STATUS_OK)
        fuzz_require_refusal(outcome, "typed");
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        require(props_real(row, "min") > 0);
        require(props_is(row, "unit", UNIT_GFLOPS) || props_is(row, "unit", UNIT_GBS));
    }
}

static void check_table(const table_column *columns, const char *bytes, size_t size) {
    json_t *rows = NULL;
    status outcome = table_parse("typed", bytes, size, columns, &rows);
    if (outcome != STATUS_OK) {
        fuzz_require_refusal(outcome, "typed");
        require(!rows);
        return;
    }
    require(json_array_size(rows) > 0);
    drop_lines(rows);
    check_saved_again(columns, rows);
    if (columns == limit_columns)
        check_limits(rows);
    json_decref(rows);
}

static void check_shapes(const char *text) {
    enum { MAX_COUNT = 1000000 };
    json_t *shapes = NULL, *notes = json_array();
    status outcome = shapes_parse("typed", text, NULL, MAX_COUNT, &shapes, notes);
    if (outcome != STATUS_OK)
        fuzz_require_refusal(outcome, "typed");
    require((outcome == STATUS_OK) == (json_array_size(shapes) > 0));
    for (size_t i = 0; i < json_array_size(shapes); i++) {
        const json_t *shape = json_array_get(shapes, i);
        const int64_t counts[] = {props_int(shape, "m", 0), props_int(shape, "n", 0),
                                  props_int(shape, "k", 0), props_int(shape, "batch", 1)};
        for (size_t j = 0; j < sizeof counts / sizeof *counts; j++)
            require(counts[j] >= 1 && counts[j] <= MAX_COUNT);
        const char *type = props_text(shape, "dtype"), *layout = props_text(shape, "layout");
        require(!type || text_find(DTYPE_INPUT_NAMES, type) >= 0);
        require(!layout || text_find("nn,nt,tn,tt", layout) >= 0);
    }
    json_decref(shapes);
    json_decref(notes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = NULL;
    if (table_text_decode("typed", (const char *)data, size, &text) == STATUS_OK)
        require(fuzz_is_utf8(text) && !strchr(text, '\r'));
    if (text)
        check_shapes(text);
    free(text);
    check_table(shape_columns, (const char *)data, size);
    check_table(limit_columns, (const char *)data, size);
    return 0;
}
