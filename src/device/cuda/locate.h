/* Finds NVIDIA's libraries, which are often installed where the loader does not look. */
#pragma once

#include "base/status.h"

/* Opens the first of the NULL-terminated sonames that is found on the loader's path, under
 * CUDA_HOME (or CUDA_PATH, or /usr/local/cuda), or in the nvidia/ folders of the active Python
 * environment. If none is found, the error names the library by `title`, and ends with `remedy`. */
MUST_CHECK status cuda_library_open(const char *title, const char *const *sonames,
                                    const char *remedy, void **handle);

/* Returns the newest major version of CUDA, 13 or 12, whose libraries run on this driver and this
 * compute capability (90 for 9.0). Libraries of an older version run too. */
int cuda_library_major(int driver_version, int capability);
