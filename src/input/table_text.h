/* Turns the bytes of a file that a person typed into text that is simple to parse. */
#pragma once

#include "base/status.h"

#include <stddef.h>

/* Gives a new UTF-8 string in which every line ends in \n, every kind of space is a plain one, and
 * byte-order marks and zero-width spaces are gone. The file may be in UTF-8, in UTF-16 with a
 * byte-order mark, or in Windows-1252. Every error starts with `title`. */
MUST_CHECK status table_text_decode(const char *title, const char *bytes, size_t size, char **text);
