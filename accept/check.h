/* The `check` command's work: decides whether a node is fit for use. */
#pragma once

#include "accept/request.h"
#include "measure/context.h"

MUST_CHECK status check_measure(measure_context *context, const check_request *asked);
