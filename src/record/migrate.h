/* Brings a run that an earlier release saved up to date. */
#pragma once

#include "record/run.h"

/* Adds the typed facts that such a run holds only as text, and changes nothing that was saved. A
 * run that records its subcommand was saved with its facts, so its texts are not read. */
void migrate_run(run *record);
