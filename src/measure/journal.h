/* Keeps the evidence of a run while it is measured, so that a crash or a kill loses nothing. It has
 * the observer save drafts of the run, and log each fault when it is first seen. A draft is the run
 * as it would stand if the process died now, so its verdict is never a pass. Its state is in the
 * context, and only the main thread calls these functions. */
#pragma once

#include "measure/context.h"
#include "measure/plan.h"

/* Saves a draft, unless one has been saved already. */
void journal_open(measure_context *context);
/* Call it whenever the main thread waits for a worker. Outside a group, it saves what has ended
 * since the last draft. It also saves the first draft if the start is slow, as when a driver
 * hangs. */
void journal_attend(measure_context *context);
/* Call these three before a group starts, about ten times a second while it runs, and when it has
 * ended. The last adds the findings about the group's results to the run. */
void journal_begin_group(measure_context *context, case_group group);
void journal_watch_group(measure_context *context, const case_view *views, size_t count);
void journal_end_group(measure_context *context, result *const *results, size_t count);
/* Saves a draft that the caller has made. It is for a feature that measures without groups. */
void journal_save_draft(measure_context *context, run *draft);
/* Logs the run's findings that have not been logged yet, and gives each the time at which it was
 * first seen. Call it after judging the finished run. */
void journal_note_findings(measure_context *context);
