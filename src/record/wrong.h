/* Says in plain words what a wrong result means, and what to do about it. */
#pragma once

#include "record/run.h"

/* Gives the finding about a wrong result its brief, its remedy, and the type or the test that was
 * wrong. Call it once the finding has its device. */
void wrong_describe(finding *found, const result *wrong);
