/* The engine that multiplies with gemmbench's own CPU kernels. engine.h declares `native_engine`
 * itself. */
#pragma once

#include "base/dtype.h"

/* Whether this CPU has a kernel for `type` that is better than the portable one. */
bool native_is_tuned(dtype type);
