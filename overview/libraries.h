/* Which of the libraries that are opened at run time load here, for `devices`. */
#pragma once

#include "base/props.h"

/* Appends a row {library, loaded, detail} for each. One that is missing is no error; the error is
 * the watchdog's. */
MUST_CHECK status libraries_list(json_t *rows);
