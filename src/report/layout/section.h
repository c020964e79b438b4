/* The results of one benchmark, sorted into what they share and what tells them apart. It borrows
 * the results and the layout's names. */
#pragma once

#include "report/layout/layout.h"

typedef struct section_row {
    const result *result;
    const run *run;
    const char *run_name; /* NULL for a lone run */
    json_t *fields;       /* host, device, folded parameters and engine */
    json_t *notes;        /* its labels; its library too, where the heading cannot state that */
    size_t order;         /* as measured */
    double size;          /* in bytes; 0 if it has none */
} section_row;

typedef struct section {
    section_row *rows; /* a sweep's are in order of size */
    size_t count;
    json_t *shared;  /* fields with one value */
    json_t *varying; /* the names of the others */
    json_t *remarks; /* lines that hold for every measured row: library, labels, what is counted */
    const char *size_field; /* if each of several sizes has several rows; else NULL */
} section;

/* One for each benchmark and unit, in the order met. */
section *sections_of(const layout *source, size_t *count);
void sections_free(section *sections, size_t count);
/* What tells this row from the others, as a phrase; the caller frees it. */
char *section_row_title(const section *self, const section_row *row);

/* Whether a transfer's `end`, "src" or "dst", is the memory of the result's own device. */
bool section_end_is_own(const result *item, const char *end);

/* A new list with a {"title", "ids", "cells"} for each set of like copies between several GPUs, at
 * its largest size. cells[source][destination] is a rate, a word for a failure, or null. */
json_t *section_matrices(const section *self);
