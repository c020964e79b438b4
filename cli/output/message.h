/* Errors and notices for the user. */
#pragma once

#include "base/status.h"

/* Writes one line to standard error, after "gemmbench: ", and makes it safe for a terminal. */
void say(const char *format, ...) PRINTF_LIKE(1, 2);
