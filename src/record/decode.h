/* From a parsed result file to its records. */
#pragma once

#include "record/run.h"

/* Appends the document's run, or each run of a bundle; on an error, none. The runs share the
 * document's values. */
MUST_CHECK status decode_document(json_t *root, run_list *runs);
