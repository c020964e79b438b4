/* Allocates small things: records, names, lists. If memory runs out, the process ends with a
 * message and exit code 4. Buffers whose size a user chose come from a device instead. */
#pragma once

#include "base/status.h"

#include <stdarg.h>
#include <stddef.h>

#define NEVER_NULL __attribute__((returns_nonnull))

void *xmalloc(size_t bytes) NEVER_NULL;
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xresize(void *items, size_t count, size_t size) NEVER_NULL;
/* Makes room for one more item in an array of `count` items. The array must be NULL or come from
 * xgrow, whose capacity follows from the count. */
void *xgrow(void *items, size_t count, size_t size) NEVER_NULL;
char *xformat(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;
char *xformat_list(const char *format, va_list arguments) PRINTF_LIKE(1, 0) NEVER_NULL;
/* A copy of `text`; NULL stays NULL. */
char *xstrdup(const char *text);
/* Frees *slot and puts a copy of `text` (or NULL) there. */
void xreplace(char **slot, const char *text);
/* Ends the process in the same way if `code` is not zero. It is for calls that fail only on misuse
 * or lack of memory, such as locking a mutex or adding to a Jansson object. */
void require_zero(int code, const char *call);

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
