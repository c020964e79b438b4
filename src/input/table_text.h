/* From the bytes of a typed file to plain text, and from a typed number to its value. */
#pragma once

#include "base/status.h"

#include <stddef.h>

/* A new UTF-8 string in which every line ends in \n, odd spaces are plain ones, and byte-order
 * marks and zero-width spaces are gone. */
MUST_CHECK status table_text_decode(const char *bytes, size_t size, char **text);
/* Takes a decimal point or comma, an exponent, and separators between thousands, but not a number
 * such as 1,024 or 4.096, where one mark may be either. */
MUST_CHECK status table_text_number(const char *text, double *number);
