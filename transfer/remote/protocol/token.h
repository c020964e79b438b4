/* The secret that a client shows a server. No error quotes it. */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

enum { TOKEN_MAX_BYTES = 1024 };

typedef struct token {
    size_t length; /* 0 if there is none */
    unsigned char bytes[TOKEN_MAX_BYTES];
} token;

/* From the file, or if `path` is NULL from GEMMBENCH_TOKEN, without the white space around it. */
MUST_CHECK status token_load(const char *path, token *loaded);
/* Takes as long wherever the first difference lies. */
bool token_matches(const token *self, const unsigned char *shown, size_t length);
