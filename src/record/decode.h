/* Turns a parsed result file into records, and checks the type of each field on the way. */
#pragma once

#include "record/run.h"

/* Appends the document's run, or each run of a bundle. After an error, nothing is appended. The
 * runs keep references to the document's JSON values. */
MUST_CHECK status decode_document(json_t *root, run_list *runs);
/* Checks what remains of a bundle after its runs were taken out. If that has results of its own, it
 * is appended as a run. */
MUST_CHECK status decode_envelope(json_t *root, run_list *runs);
