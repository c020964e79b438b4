/* Reads the bytes of a file, a pipe or standard input, and unpacks them if they are gzip. A signal
 * or the deadline ends any wait. */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct byte_stream byte_stream;

/* Tells whether the path is "-" or /dev/stdin. */
bool path_is_standard_input(const char *path);

/* Errors are STATUS_USAGE or STATUS_STOPPED, and leave it to the caller to name the file. */
MUST_CHECK status byte_stream_open(const char *path, byte_stream **opened);
/* Reads from memory, which must outlast the stream. */
byte_stream *byte_stream_of(const char *bytes, size_t length);
/* Sets `count` to how many bytes were read, which is 0 only at the end or after an error. */
MUST_CHECK status byte_stream_read(byte_stream *self, char *into, size_t capacity, size_t *count);
void byte_stream_close(byte_stream *self); /* NULL is fine */
