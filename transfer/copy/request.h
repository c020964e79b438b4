/* Carries out the `copy` command, which sweeps over the ways to move bytes within one machine. */
#pragma once

#include "measure/context.h"

typedef struct copy_request {
    const json_t *sizes;        /* a list of byte counts */
    bool sizes_are_default;     /* a size that does not fit in memory is then skipped */
    const json_t *async_copies; /* a list of counts of copies in flight, or NULL for none */
    bool h2h, h2d, d2h, within, peers;
    bool pinned, pageable, blocking;
    bool pageable_async; /* seldom worth measuring, since the driver may block anyway */
    bool duplex;
} copy_request;

MUST_CHECK status copy_measure(measure_context *context, const copy_request *asked);
