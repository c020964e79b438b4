/* Replaces a file whole or not at all: the new text goes to a temporary file beside it, which is
 * flushed to disk and then renamed. A link is followed; a device or a pipe is written in place. */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stdio.h>

typedef status file_writer(FILE *out, void *context);

/* Gives an error if the file could not be replaced now. It leaves everything as it was. */
MUST_CHECK status atomic_file_probe(const char *path);
MUST_CHECK status atomic_file_write(const char *path, file_writer *write, void *context);

/* Returns whether the path is a device or a pipe, which cannot be written twice. */
bool atomic_file_is_stream(const char *path);

/* This holds on to a file as it was, so that it can be put back after it has been replaced. */
typedef struct kept_file {
    bool existed;
    int descriptor; /* negative if the file could not be opened */
} kept_file;

kept_file atomic_file_keep(const char *path);
/* Puts back the contents and the times, or removes the file if there was none. */
MUST_CHECK status atomic_file_restore(const char *path, const kept_file *kept);
void atomic_file_forget(kept_file *kept);

/* Flushes, and reports any error that the stream has met. */
MUST_CHECK status stream_finish(FILE *out, const char *name);
