/* Reads a file of hosts: a table that has a column of them, or lines as host_lines.h describes. */
#pragma once

#include "base/props.h"

/* Gives a new list, never empty, of the hosts in text from table_text_decode. If they were picked
 * from among other columns, `column` gets the name of theirs, which the caller frees. Every error
 * is STATUS_USAGE, and starts with `title` and the line number, if there is one. */
MUST_CHECK status host_file_parse(const char *title, const char *text, json_t **names,
                                  char **column);
