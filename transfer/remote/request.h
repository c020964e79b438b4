/* Carries out the `remote` command, which reads and writes the memory that `gemmbench serve`
 * offers. */
#pragma once

#include "measure/context.h"

#define REMOTE_MODE_NAMES "h2h,h2d,d2h,d2d"

#define OPTION_REMOTE_BLOCK_SIZE "block-size"

typedef struct remote_request {
    const char *server;     /* HOST:PORT */
    const char *token_path; /* NULL to take the token from the environment */
    /* This object has a list of values for each of mode, op, bytes and block-size. Other names are
     * ignored. Every combination of the values is a case. */
    const json_t *axes;
    bool modes_are_default;       /* a mode that either side lacks is then skipped */
    bool block_sizes_are_default; /* a block that is too large is then shortened, not refused */
    bool buffer_pool;
} remote_request;

MUST_CHECK status remote_measure(measure_context *context, const remote_request *asked);
