/* The combinations of a command's own options. */
#pragma once

#include "cli/options/options.h"

/* A new list of {name: value}, over the table's rows that take several values, text aside. */
MUST_CHECK status options_combinations(const options *given, const axis *table,
                                       json_t **combinations);
