/* A section holds the results of one benchmark, and separates the fields that they share from those
 * that tell them apart. It borrows the results and the layout's names. */
#pragma once

#include "report/layout/layout.h"

typedef struct section_row {
    const result *result;
    const run *run;
    const char *run_name; /* NULL for a lone run */
    json_t *fields;       /* host, device, folded parameters and engine */
    /* The notes are its labels, what its rate counts, and its library if the heading cannot name
     * that. */
    json_t *notes;
    size_t order; /* its position in the order of measuring */
    double size;  /* in bytes; 0 if it has none */
} section_row;

typedef struct section {
    section_row *rows; /* If `size_field` is set, they are in order of size. */
    size_t count;
    json_t *shared;  /* the fields that are equal in all rows */
    json_t *varying; /* the names of the others */
    json_t *remarks; /* These notes hold for every measured row, so they are shown once. */
    /* This field groups the rows if there are several sizes with several rows each. Otherwise it is
     * NULL. */
    const char *size_field;
} section;

/* Returns a section for each benchmark and unit, in the order of their first results. */
section *sections_of(const layout *source, size_t *count);
void sections_free(section *sections, size_t count);
/* Returns a phrase that tells this row from the others. The caller frees it. */
char *section_row_title(const section *self, const section_row *row);

/* Tells whether the rows are collectives, which have an operation, a size and ranks. */
bool section_has_curves(const section *self);

/* Tells whether a transfer's `end`, KEY_SRC or KEY_DST, is the memory of the result's own
 * device. */
bool section_end_is_own(const result *item, const char *end);

#define KEY_MATRIX_IDS "ids"
#define KEY_MATRIX_CELLS "cells"

/* Returns a new list with a {"title", "ids", "cells"} for each kind of copy between several GPUs,
 * at its largest size. cells[source][destination] is a rate, a word for a failure, or null. */
json_t *section_matrices(const section *self);
/* Draws each of those matrices as a table. */
void section_draw_matrices(const section *self, page *target);
/* Returns the cells of a new matrix of `count` ids, all of them null. */
json_t *matrix_blank_cells(size_t count);
void matrix_draw(const json_t *matrix, int level, const char *heading, page *target);
