/* Reads the runs of many files on several threads, and holds only one run a thread in memory.
 *
 * A file's claims are checked. An ok result with no rate, or with a rate that is not verified,
 * loads as an error, and the verdict is raised to what the results and findings support. */
#pragma once

#include "record/omissions.h"
#include "record/paths.h"

/* This ends an endless stream of runs. */
enum { FILE_MAX_RECORDS = 200000 };

typedef struct run_origin {
    const char *name; /* of the file, as valid UTF-8 */
    size_t file;      /* its place in the list */
    size_t position;  /* of the record in the file */
    size_t bytes;     /* of the record's text */
} run_origin;

/* Several threads call this at once, in any order. It takes ownership of the run, and returns NULL,
 * or a constant text that says why it has no use for the run. */
typedef const char *run_taker(void *state, run *taken, const run_origin *origin);

typedef struct loader_client {
    run_taker *take;
    void *state;
    /* If this is given, loading ends as soon as it returns an error. */
    status (*check)(void *state);
} loader_client;

/* What cannot be read is no error, and is added to `left_out`. It is a usage error if all the files
 * of a named folder hold no results. */
MUST_CHECK status loader_read(const path_list *files, const loader_client *client,
                              omissions *left_out);
/* Does the same, on the calling thread, for the contents of one file. */
void loader_read_text(const char *text, size_t length, const loader_client *client,
                      omissions *left_out);
