/* Works out the command that repeats a run's test of one device. */
#pragma once

#include "record/run.h"

/* Adds KEY_REPEAT to the facts of `part`, an excerpt of `whole`, unless that run measured nothing
 * or did not save its command line. */
void repeat_note(const run *whole, run *part);
