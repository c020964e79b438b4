/* What others ask about the built-in engine; engine.h declares the engine itself. */
#pragma once

#include "base/dtype.h"

/* Whether this CPU has a kernel for `type` that is better than the portable one. */
bool native_is_tuned(dtype type);
