/* The cases of each level of `check`. */
#pragma once

#include "accept/request.h"
#include "measure/measure.h"

/* The short cases come first, while the devices are cool, and the sustained ones last. */
MUST_CHECK status accept_plan(measure_context *context, const check_request *asked, plan *cases);
