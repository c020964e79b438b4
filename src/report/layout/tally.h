/* Counts what a report's runs measured, for the line of its verdict. */
#pragma once

#include "record/run.h"

/* Returns a text such as "12 answers were correct, 1 skipped". For a lone run that judges a node,
 * it is like "1 of 8 GPUs is faulty; all 40 answers were correct". It is NULL if there are no
 * results. The caller frees it. */
char *tally_of(const run *const *runs, size_t count);
