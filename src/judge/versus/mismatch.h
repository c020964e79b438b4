/* Explains why two sides have no case in common. */
#pragma once

#include "judge/versus/side.h"

/* Adds a finding that makes the run incomplete, and sets its summary. */
void mismatch_report(const side *a, const side *b, run *record);
