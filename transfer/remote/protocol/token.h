/* The token is the secret with which a client authenticates to a server. No error quotes it. */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

enum { TOKEN_MAX_BYTES = 1024 };

typedef struct token {
    size_t length; /* 0 if there is none */
    unsigned char bytes[TOKEN_MAX_BYTES];
} token;

/* Reads the token from the file, or from GEMMBENCH_TOKEN if `path` is NULL, and trims white space
 * from both ends. */
MUST_CHECK status token_load(const char *path, token *loaded);
/* Compares in constant time: the position of the first difference does not change how long it
 * takes. */
bool token_matches(const token *self, const unsigned char *shown, size_t length);
