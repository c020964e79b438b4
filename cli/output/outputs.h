/* Where reports go: standard output, and the files of --save. */
#pragma once

#include "cli/options/options.h"
#include "record/run.h"

typedef struct outputs outputs;

/* The files are named after the run's host and start. It is a usage error if one has no known
 * extension or cannot be written. */
MUST_CHECK status outputs_open(const options *given, const run *record, outputs **opened);
/* Tells whether one of the files is the existing file at `path`, which may be NULL. */
bool outputs_replace(const outputs *self, const char *path);
/* From now on, outputs_save leaves that file as it is. */
void outputs_spare(outputs *self, const char *path);
/* Tries every file even if one fails, and gives the first error. */
MUST_CHECK status outputs_save(const outputs *self, const run *const *runs, size_t count);
/* Saves a draft to the JSON files, or with `every_format` to all the files. Pipes and devices are
 * left out. */
MUST_CHECK status outputs_save_draft(outputs *self, const run *draft, bool every_format);
/* Undoes the drafts: each file that one has replaced is again as it was. */
MUST_CHECK status outputs_restore(const outputs *self);

/* Where the printed table will be, which decides what standard error need not repeat. */
typedef enum table_place {
    TABLE_OUT_OF_SIGHT, /* It alone goes to a file, or another format is printed. */
    TABLE_APART, /* It goes to a pipe or a terminal of its own, or both streams go to files. */
    TABLE_WITH_ERRORS, /* It goes wherever standard error does. */
} table_place;
/* Call it before standard output is diverted. */
table_place outputs_table_place(const outputs *self);
MUST_CHECK status outputs_print(const outputs *self, const run *const *runs, size_t count);
void outputs_close(outputs *self); /* NULL is fine */

/* Whether a descriptor is a terminal that takes escape sequences. */
bool is_terminal(int descriptor);
