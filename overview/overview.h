/* The work of gemmbench with no command: a short measurement of products and copies on every
 * device. */
#pragma once

#include "gemm/products.h"
#include "measure/context.h"

MUST_CHECK status overview_measure(measure_context *context, const gemm_products *products);
