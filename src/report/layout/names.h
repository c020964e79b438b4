/* Names several things in one phrase. The caller frees what these functions return. */
#pragma once

#include "base/props.h"

/* Joins a list of texts as "a, b and c". Of more than `most`, the last ones are only counted: "a,
 * b and 7 more". Returns NULL for an empty list. */
char *names_join(const json_t *list, size_t most);
