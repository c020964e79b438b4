/* Cuts a stream into the texts of its runs, whether they follow one another or stand in a list or a
 * bundle. It only matches quotes and brackets, and leaves the parsing to Jansson. That way a stream
 * is never in memory whole, several threads can parse it, and a run that is past a limit is refused
 * before it costs any memory. After damage, it goes on at the next run. */
#pragma once

#include "input/byte_stream.h"

/* These limit one run. A run of ordinary results reaches the first before the others. */
enum {
    RUN_MAX_BYTES = 256 << 20,
    RUN_MAX_VALUES = 16000000,
    RUN_MAX_CONTAINERS = 4000000, /* objects and lists */
};

/* A part of a stream has either a text or a problem, and the caller frees both. */
typedef struct stream_part {
    char *text;
    char *problem;
    size_t length; /* of the text, or of what was examined before the problem was found */
    size_t line;   /* where it starts, from 1 */
    /* The text is what remains of a bundle whose runs were earlier parts. */
    bool is_envelope;
    /* Without this or `stream_part_may_be_run`, nothing suggests that results are lost. */
    bool is_suspect;
} stream_part;

typedef struct splitter splitter;

/* Takes ownership of the stream. */
splitter *splitter_create(byte_stream *input);
/* Returns false at the end. Every stream has at least one part. */
bool splitter_next(splitter *self, stream_part *part);
void splitter_destroy(splitter *self); /* NULL is fine */

/* Tells whether a part that cannot be loaded may have been a run. */
bool stream_part_may_be_run(const stream_part *part);
