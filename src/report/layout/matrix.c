/* Arranges the copies between GPUs as matrices of source by destination. */
#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "device/vendor.h"
#include "record/field.h"
#include "report/layout/section.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_GPUS = 256, LONGEST_COLUMN_ID = 8 };

/* Describes a row's kind of copy. That leaves out its two ends, and its size unless `with_size`. */
static char *variant_of(const section *self, const section_row *row, bool with_size) {
    json_t *fields = json_copy(row->fields);
    json_object_del(fields, KEY_PATH);
    json_object_del(fields, KEY_DEVICE);
    json_object_del(fields, KEY_ENGINE);
    if (!with_size)
        json_object_del(fields, KEY_SIZE_BYTES);
    const char *name;
    json_t *value;
    json_object_foreach (self->shared, name, value)
        json_object_del(fields, name);
    char *text = field_phrases(fields);
    json_decref(fields);
    return text;
}

static double size_of(const section *self, const json_t *position) {
    return props_real(self->rows[json_integer_value(position)].fields, KEY_SIZE_BYTES);
}

/* Maps each kind of copy to the positions of its rows at its largest size, which is where
 * differences between links show. */
static json_t *gather_variants(const section *self) {
    json_t *variants = json_object();
    for (size_t i = 0; i < self->count; i++) {
        const json_t *params = self->rows[i].result->params;
        if (!vendor_is_gpu_id(props_text(params, KEY_SRC)) ||
            !vendor_is_gpu_id(props_text(params, KEY_DST)) ||
            self->rows[i].result->status == RESULT_SKIPPED)
            continue;
        char *variant = variant_of(self, &self->rows[i], false);
        json_t *members = json_object_get(variants, variant);
        double size = props_real(params, KEY_SIZE_BYTES);
        double largest = members ? size_of(self, json_array_get(members, 0)) : 0;
        if (!members || size > largest)
            props_set(variants, variant, members = json_array());
        if (!(size < largest))
            list_add(members, json_integer((json_int_t)i));
        free(variant);
    }
    return variants;
}

static int by_id(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static size_t position_of(const char **ids, size_t count, const char *id) {
    size_t position = 0;
    while (position < count && strcmp(ids[position], id) != 0)
        position++;
    return position;
}

static const result *member_at(const section *self, const json_t *members, size_t position) {
    return self->rows[json_integer_value(json_array_get(members, position))].result;
}

/* Fills `ids` in natural order and returns their count, or 0 unless at least two of the copies are
 * between different GPUs. */
static size_t list_gpus(const section *self, const json_t *members, const char **ids) {
    size_t count = 0, crossings = 0;
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *params = member_at(self, members, i)->params;
        const char *ends[] = {props_text(params, KEY_SRC), props_text(params, KEY_DST)};
        crossings += strcmp(ends[0], ends[1]) != 0;
        for (size_t j = 0; j < COUNT_OF(ends); j++)
            if (count < MAX_GPUS && position_of(ids, count, ends[j]) == count)
                ids[count++] = ends[j];
    }
    qsort((void *)ids, count, sizeof *ids, by_id);
    return crossings > 1 ? count : 0;
}

static json_t *cell_of(const result *item) {
    if (item->status == RESULT_OK)
        return value_real(item->rate.median);
    return value_text(item->status == RESULT_WRONG ? "WRONG" : "error");
}

json_t *matrix_blank_cells(size_t count) {
    json_t *rows = json_array();
    for (size_t from = 0; from < count; from++) {
        list_add(rows, json_array());
        for (size_t to = 0; to < count; to++)
            list_add(json_array_get(rows, from), json_null());
    }
    return rows;
}

static json_t *matrix_cells(const section *self, const json_t *members, const char **ids,
                            size_t count) {
    json_t *rows = matrix_blank_cells(count);
    for (size_t i = 0; i < json_array_size(members); i++) {
        const result *item = member_at(self, members, i);
        json_t *row =
            json_array_get(rows, position_of(ids, count, props_text(item->params, KEY_SRC)));
        size_t to = position_of(ids, count, props_text(item->params, KEY_DST));
        /* A pair measured twice keeps its failure. */
        if (row && to < count && !json_is_string(json_array_get(row, to)))
            require_zero(json_array_set_new(row, to, cell_of(item)), "json_array_set_new");
    }
    return rows;
}

static void add_matrix(json_t *matrices, const section *self, const json_t *members) {
    const char *ids[MAX_GPUS];
    size_t count = list_gpus(self, members, ids);
    if (!count)
        return;
    const section_row *first = &self->rows[json_integer_value(json_array_get(members, 0))];
    char *title = xstrdup(first->result->unit), *variant = variant_of(self, first, true);
    text_append(&title, ", ", *variant ? variant : NULL);
    json_t *matrix = json_object();
    props_set_text(matrix, KEY_TITLE, title);
    props_set(matrix, KEY_MATRIX_IDS, json_array());
    for (size_t i = 0; i < count; i++)
        list_add(json_object_get(matrix, KEY_MATRIX_IDS), value_text(ids[i]));
    props_set(matrix, KEY_MATRIX_CELLS, matrix_cells(self, members, ids, count));
    list_add(matrices, matrix);
    free(variant);
    free(title);
}

json_t *section_matrices(const section *self) {
    json_t *matrices = json_array(), *variants = gather_variants(self), *members;
    const char *variant;
    json_object_foreach (variants, variant, members)
        add_matrix(matrices, self, members);
    json_decref(variants);
    return matrices;
}

/* Long names would make the table too wide, so the columns then go by the numbers of the rows. */
static bool has_long_id(const json_t *ids) {
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (json_string_length(json_array_get(ids, i)) > LONGEST_COLUMN_ID)
            return true;
    return false;
}

void matrix_draw(const json_t *matrix, int level, const char *heading, page *target) {
    const json_t *ids = json_object_get(matrix, KEY_MATRIX_IDS),
                 *rows = json_object_get(matrix, KEY_MATRIX_CELLS);
    grid cells = {0};
    grid_add_column(&cells, "from / to", COLUMN_KEY);
    bool is_numbered = has_long_id(ids);
    for (size_t to = 0; to < json_array_size(ids); to++) {
        char *number = xformat("#%zu", to + 1);
        grid_add_column(&cells, is_numbered ? number : json_string_value(json_array_get(ids, to)),
                        COLUMN_RIGHT);
        free(number);
    }
    for (size_t from = 0; from < json_array_size(ids); from++) {
        grid_add_row(&cells);
        const char *id = json_string_value(json_array_get(ids, from));
        grid_take(&cells, 0, TONE_PLAIN,
                  is_numbered ? xformat("#%zu %s", from + 1, id) : xstrdup(id));
        for (size_t to = 0; to < json_array_size(ids); to++) {
            const json_t *cell = json_array_get(json_array_get(rows, from), to);
            double rate = json_is_number(cell) ? json_number_value(cell) : NAN;
            if (json_is_string(cell))
                grid_set(&cells, to + 1, TONE_BAD, json_string_value(cell));
            else
                grid_set(&cells, to + 1, TONE_PLAIN, format_number(rate).text);
        }
    }
    page_heading(target, level, heading, props_text(matrix, KEY_TITLE));
    page_table(target, &cells);
}

void section_draw_matrices(const section *self, page *target) {
    json_t *matrices = section_matrices(self);
    for (size_t i = 0; i < json_array_size(matrices); i++)
        matrix_draw(json_array_get(matrices, i), 3, "peer matrix", target);
    json_decref(matrices);
}
