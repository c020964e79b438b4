/* Numbers as people and spreadsheets write them in a table. */
#pragma once

#include "base/status.h"

/* Accepts a decimal point or comma, an exponent, and separators between thousands. It refuses a
 * number such as 1,024 or 4.096, whose one mark could be either a decimal mark or a separator. */
MUST_CHECK status table_number_parse(const char *text, double *number);
