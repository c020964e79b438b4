/* Opens shared libraries at run time, so that one build starts on every node. A library stays open
 * until the process ends. */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

/* One row for each function pointer in a binding's struct. */
typedef struct library_symbol {
    const char *name; /* exactly as exported, with any _v2 */
    size_t offset;    /* of the pointer in the struct */
    bool optional;    /* left NULL when absent */
} library_symbol;

/* Opens the first of the NULL-terminated names or paths that loads. The error quotes the loader. */
MUST_CHECK status library_open(const char *const *names, void **handle);
/* Fills the struct `api`. `title` names the library in the error. */
MUST_CHECK status library_bind(void *handle, const char *title, const library_symbol *symbols,
                               size_t count, void *api);
/* The file that holds a bound function, or NULL. Not to be freed. */
const char *library_path(const void *function);

/* This describes a library for the list that `gemmbench devices` prints. A library without a name
 * is not listed. */
typedef struct optional_library {
    const char *name;
    /* Loads the library, and gives its version and file, for the caller to free. An error says why
     * it does not load and how to get it. This is NULL if the build lacks the code for it. */
    status (*probe)(char **description);
    const char *not_built; /* what to say if `probe` is NULL */
} optional_library;
