/* Recognises, by its first bytes, a file in which runs cannot be searched for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { CONTENT_HEAD_BYTES = 512 };

/* Returns why the file cannot be read, or NULL if it can be. For a file that cannot, it sets
 * whether results may be hidden in it. */
const char *content_refusal(const char *head, size_t length, bool *may_hold_runs);
