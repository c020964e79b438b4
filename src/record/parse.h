/* JSON text to Jansson's values. A fleet's files are most of a gigabyte, and Jansson's own parser
 * would take most of a comparison's time, so well-formed text takes a shorter way. Whatever is in
 * doubt goes to Jansson, which has the last word and words the error. */
#pragma once

#include "base/props.h"

enum { PARSE_MAX_DEPTH = 32 };

/* `text` has a NUL after `length` bytes. Repeated keys are refused. Errors are STATUS_USAGE. */
MUST_CHECK status parse_json(const char *text, size_t length, json_t **root);
