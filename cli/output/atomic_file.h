/* Replaces a file whole or not at all: the new text goes to a temporary file beside it, which is
 * flushed to disk and then renamed. A link is followed; a device or a pipe is written in place. */
#pragma once

#include "base/status.h"

#include <stdio.h>

typedef status file_writer(FILE *out, void *context);

/* Gives an error if the file could not be replaced now. It leaves everything as it was. */
MUST_CHECK status atomic_file_probe(const char *path);
MUST_CHECK status atomic_file_write(const char *path, file_writer *write, void *context);
/* Flushes, and reports any error that the stream has met. */
MUST_CHECK status stream_finish(FILE *out, const char *name);
