/* The cases of each level of `check`. */
#pragma once

#include "cli/session.h"

typedef enum accept_level { LEVEL_QUICK, LEVEL_STANDARD, LEVEL_FULL } accept_level;
#define ACCEPT_LEVEL_NAMES "quick,standard,full"

/* Short cases come first, while the devices are cool, and those that settle come last. */
MUST_CHECK status accept_plan(session *self, accept_level level, plan *cases);
/* Whether a case is loaded for long enough first to give a sustained rate. */
bool accept_case_settles(const bench_case *spec);
