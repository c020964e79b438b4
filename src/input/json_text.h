/* Parses JSON, and says in plain words what is wrong with a text that is not JSON. */
#pragma once

#include "base/props.h"

enum { JSON_TEXT_MAX_DEPTH = 32 };
#define JSON_TEXT_TOO_DEEP "it nests deeper than the limit of %d levels"

/* Gives a new value of any type. `text` must have a NUL after its `length` bytes, and `flags` are
 * Jansson's. Every error is STATUS_USAGE, and leaves it to the caller to name the file. */
MUST_CHECK status json_text_parse(const char *text, size_t length, size_t flags, json_t **root);
/* Does the same for a part of a file that starts at `first_line`, and whose depth the caller has
 * checked. A repeated key is an error. */
MUST_CHECK status json_text_parse_part(const char *text, size_t length, size_t first_line,
                                       json_t **root);
