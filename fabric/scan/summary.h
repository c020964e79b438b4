/* Writes the line that says what a scan found. */
#pragma once

#include "record/run.h"

void scan_summarize(run *record);
