/* Reads the digests of a saved result, and decides which other results must have the same ones. */
#pragma once

#include "record/run.h"

/* Returns the result's seeds and digests as one text, for the caller to free. It is NULL if there
 * are none that can be compared. Entries that are malformed are left out. */
char *digests_list(const result *measured);
/* Reads the next entry of such a text, and moves `list` past it. Returns false at the end. */
bool digests_next(const char **list, int64_t *seed, uint64_t *digest);

/* Returns the result's recipe: a hash of everything but the seed that decides the output's bits.
 * That is the version of gemmbench; the device's model, cache, and SMs or CPU features; the case's
 * shape, type, layout, inputs, accumulation and threads; the engine and its library; cuBLASLt's
 * algorithm, workspace and recorded environment variables; and the threads of a BLAS or the native
 * engine's block_k. The benchmark and the regime do not matter. */
uint64_t digests_recipe(const run *record, const result *measured);
