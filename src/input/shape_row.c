#include "input/shape_row.h"

#include "base/alloc.h"
#include "base/dtype.h"
#include "base/text.h"
#include "input/table_number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* AMD's E4M3, "fnuz", has another exponent bias than NVIDIA's, but takes the same work. */
#define MORE_FP8_NAMES "float8_e4m3,float8_e4m3fnuz,fp8_e4m3fn,fp8_e4m3fnuz,f8_fnuz,fe4m3"
#define TF32_COMPUTE_NAMES "tf32,xf32,xf32_r,c_xf32_r,tensorop"
#define TRANSPOSED "t,c,true,1,yes,y"
#define NOT_TRANSPOSED "n,false,f,0,no"

static const char *peek(const json_t *row, shape_column column) {
    return props_text(row, shape_key(column).text);
}

static const char *heading_of(const shape_reader *self, shape_column column) {
    return peek(self->headings, column);
}

/* Returns a cell, and notes that its column has been honoured. */
static const char *take(shape_reader *self, const json_t *row, shape_column column) {
    self->is_used[column] = true;
    return peek(row, column);
}

/* Returns the order in a cell such as f16:row, or NULL if it is not such a cell. */
static const char *order_of(const json_t *row, shape_column matrix) {
    const char *cell = peek(row, matrix), *colon = cell ? strchr(cell, ':') : NULL;
    return colon ? colon + 1 : NULL;
}

/* Tells whether an option sets what the row would, and notes that if the row does say something. */
static bool is_overruled(shape_reader *self, shape_column column, bool row_speaks) {
    bool is_given = json_object_get(self->options, shape_key(column).text) != NULL;
    self->is_overruled[column] |= is_given && row_speaks;
    return is_given;
}

/* Reads a type without what libraries put around its name: torch.bfloat16, bf16_r, bf16:row. */
static bool parse_type(const char *cell, dtype *type) {
    const char *dot = strrchr(cell, '.'), *start = dot ? dot + 1 : cell;
    char *name = xformat("%.*s", (int)strcspn(start, ":"), start);
    if (text_ends_with(name, "_r") || text_ends_with(name, "_t"))
        name[strlen(name) - 2] = '\0';
    bool is_known = dtype_parse(text_find(MORE_FP8_NAMES, name) >= 0 ? "fp8"
                                : strcasecmp(name, "xf32") == 0      ? "tf32"
                                                                     : name,
                                type);
    free(name);
    return is_known;
}

static status read_type(shape_reader *self, const json_t *row, json_t *shape) {
    dtype type, b_type;
    const char *a = take(self, row, SHAPE_DTYPE), *b = take(self, row, SHAPE_B_TYPE);
    if (!a && order_of(row, SHAPE_A) && order_of(row, SHAPE_B)) {
        a = take(self, row, SHAPE_A);
        b = take(self, row, SHAPE_B);
    }
    if (!a && self->is_used[SHAPE_TYPE])
        a = peek(row, SHAPE_TYPE);
    a = a ? a : b;
    if (is_overruled(self, SHAPE_DTYPE, a != NULL) || !a)
        return STATUS_OK;
    if (!parse_type(a, &type))
        return fail(STATUS_USAGE,
                    "'%.40s' is not one of gemmbench's types (%s); delete the row, or give --dtype "
                    "to measure every row in another type",
                    a, DTYPE_INPUT_NAMES);
    if (b && (!parse_type(b, &b_type) || b_type != type))
        return fail(STATUS_USAGE,
                    "A is '%.40s' and B is '%.40s', but gemmbench multiplies matrices of one type; "
                    "delete the row, or give --dtype to measure every row in one type",
                    a, b);
    const char *compute = peek(row, SHAPE_COMPUTE);
    if (type == DTYPE_F32 && compute && text_find(TF32_COMPUTE_NAMES, compute) >= 0) {
        self->is_used[SHAPE_COMPUTE] = true;
        type = DTYPE_TF32;
    }
    props_set_text(shape, shape_key(SHAPE_DTYPE).text, dtype_name(type));
    return STATUS_OK;
}

static status check_count(const shape_reader *self, shape_column column, double count) {
    if (count >= 1 && count <= (double)self->max_count && count == floor(count))
        return STATUS_OK;
    return fail(STATUS_USAGE, "%s: %.15g must be a whole number above 0 and at most %lld",
                shape_key(column).text, count, (long long)self->max_count);
}

static status read_batch(shape_reader *self, const json_t *row, json_t *shape) {
    double batch = props_real(row, shape_key(SHAPE_BATCH).text);
    self->is_used[SHAPE_BATCH] = true;
    if (peek(row, SHAPE_B) && !heading_of(self, SHAPE_A) && !heading_of(self, SHAPE_BATCH) &&
        table_number_parse(take(self, row, SHAPE_B), &batch) != STATUS_OK)
        return fail(STATUS_USAGE, "B, the batch: %s", error_text());
    if (is_overruled(self, SHAPE_BATCH, !isnan(batch)) || isnan(batch))
        return STATUS_OK;
    status outcome = check_count(self, SHAPE_BATCH, batch);
    if (outcome == STATUS_OK && batch > 1)
        props_set_int(shape, shape_key(SHAPE_BATCH).text, (int64_t)batch);
    return outcome;
}

/* Sets `letter` to n or t, unless the cell is empty. */
static status read_transpose(shape_reader *self, const json_t *row, shape_column column,
                             char *letter) {
    const char *cell = take(self, row, column);
    if (!cell)
        return STATUS_OK;
    if (text_find(TRANSPOSED "," NOT_TRANSPOSED, cell) < 0)
        return fail(STATUS_USAGE, "%s: '%.40s' is not N or T, false or true, nor 0 or 1",
                    heading_of(self, column), cell);
    *letter = text_find(TRANSPOSED, cell) >= 0 ? 't' : 'n';
    return STATUS_OK;
}

/* A matrix counts as transposed if its order is not that of C. */
static status read_order(shape_reader *self, const json_t *row, shape_column matrix,
                         bool is_column_major, char *letter) {
    const char *order = order_of(row, matrix);
    if (!order)
        return STATUS_OK;
    self->is_used[matrix] = self->is_used[SHAPE_C] = true;
    if (text_find("row,column", order) < 0)
        return fail(STATUS_USAGE,
                    "%s: the order '%.40s' is not row or column; delete the row, or give --layout",
                    heading_of(self, matrix), order);
    *letter = (strcasecmp(order, "column") == 0) == is_column_major ? 'n' : 't';
    return STATUS_OK;
}

/* Gives the two letters in the row's own convention. */
static status read_letters(shape_reader *self, const json_t *row, bool is_column_major,
                           char letters[2]) {
    const char *layout = take(self, row, SHAPE_LAYOUT);
    if (layout && text_find("nn,nt,tn,tt", layout) < 0)
        return fail(STATUS_USAGE,
                    "%s: '%.40s' is not nn, nt, tn or tt; correct it, or give --layout",
                    heading_of(self, SHAPE_LAYOUT), layout);
    status outcome = STATUS_OK;
    for (int i = 0; i < 2 && outcome == STATUS_OK; i++) {
        char stated = layout && strchr("tT", layout[i]) ? 't' : 'n';
        letters[i] = stated;
        outcome = read_transpose(self, row, i ? SHAPE_TRANS_B : SHAPE_TRANS_A, &letters[i]);
        if (outcome == STATUS_OK)
            outcome = read_order(self, row, i ? SHAPE_B : SHAPE_A, is_column_major, &letters[i]);
        if (outcome == STATUS_OK && layout && letters[i] != stated)
            outcome = fail(STATUS_USAGE, "the layout '%s' and the transposes disagree", layout);
    }
    return outcome;
}

/* Tables of a BLAS's calls, which have lda, and DeepBench's, which have a_t, are column-major.
 * CUTLASS states the order of C. */
static bool is_column_major(const shape_reader *self, const json_t *row) {
    const char *order = order_of(row, SHAPE_C), *heading = heading_of(self, SHAPE_TRANS_A);
    if (order)
        return strcasecmp(order, "column") == 0;
    return heading_of(self, SHAPE_LDA) || (heading && strcasecmp(heading, "a_t") == 0);
}

/* A column-major product C = A B is, in the same bytes, the row-major product C' = B' A'. So m and
 * n change places, and so do the two letters of the layout. */
static status read_layout(shape_reader *self, const json_t *row, json_t *shape) {
    bool speaks = peek(row, SHAPE_LAYOUT) || peek(row, SHAPE_TRANS_A) || peek(row, SHAPE_TRANS_B) ||
                  order_of(row, SHAPE_A) || order_of(row, SHAPE_B);
    bool exchanges = speaks && is_column_major(self, row);
    self->has_exchanged |= exchanges;
    for (shape_column each = SHAPE_M; each <= SHAPE_K; each++) {
        shape_column from = !exchanges || each == SHAPE_K ? each
                            : each == SHAPE_M             ? SHAPE_N
                                                          : SHAPE_M;
        int64_t count = props_int(row, shape_key(from).text, 0);
        if (check_count(self, from, (double)count) != STATUS_OK)
            return STATUS_USAGE;
        self->is_used[from] = true;
        props_set_int(shape, shape_key(each).text, count);
    }
    self->is_used[SHAPE_LAYOUT] = self->is_used[SHAPE_TRANS_A] = self->is_used[SHAPE_TRANS_B] =
        true;
    if (is_overruled(self, SHAPE_LAYOUT, speaks) || !speaks)
        return STATUS_OK;
    char letters[2];
    status outcome = read_letters(self, row, exchanges, letters);
    if (outcome == STATUS_OK)
        props_set_text(shape, shape_key(SHAPE_LAYOUT).text,
                       (char[]){letters[exchanges], letters[!exchanges], '\0'});
    return outcome;
}

shape_reader shape_reader_of(const table_contents *table, const json_t *options,
                             int64_t max_count) {
    shape_reader self = {.headings = table->headings, .options = options, .max_count = max_count};
    /* A column called "type" holds types if any of its cells is one. */
    for (size_t i = 0; i < json_array_size(table->rows) && !heading_of(&self, SHAPE_DTYPE); i++) {
        const char *cell = peek(json_array_get(table->rows, i), SHAPE_TYPE);
        dtype type;
        self.is_used[SHAPE_TYPE] |= cell && parse_type(cell, &type);
    }
    return self;
}

status shape_row_read(shape_reader *self, const json_t *row, json_t *shape) {
    if (take(self, row, SHAPE_NAME))
        props_set_text(shape, shape_key(SHAPE_NAME).text, peek(row, SHAPE_NAME));
    status outcome = read_layout(self, row, shape);
    if (outcome == STATUS_OK)
        outcome = read_type(self, row, shape);
    return outcome == STATUS_OK ? read_batch(self, row, shape) : outcome;
}
