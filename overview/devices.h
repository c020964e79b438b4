/* The `devices` command's work: says what is here, and measures nothing. */
#pragma once

#include "measure/context.h"

/* Lists the selected devices in the run, with a finding for each that is out of reach, and a table
 * of the libraries that load. */
MUST_CHECK status overview_list_devices(measure_context *context);
