/* Holds one copy of each text, so that equal texts are equal pointers. The copies lie in large
 * blocks. Allocated one by one while files are being parsed, they would split up the free memory,
 * which slows every later allocation. A pool is not thread-safe. */
#pragma once

typedef struct text_pool text_pool;

text_pool *text_pool_create(void);
void text_pool_destroy(text_pool *self);
/* Returns the pool's copy of the text, which it adds if it is new. NULL stays NULL. */
const char *text_pool_intern(text_pool *self, const char *text);
