/* Helpers for strings. The caller frees every `char *` that they return. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A copy that is valid UTF-8: each stray byte becomes U+FFFD. */
char *text_valid(const char *text);
/* A copy that is safe to print on one line of a terminal. It is valid UTF-8, and has '?' for each
 * control character, line separator and mark of writing direction. */
char *text_printable(const char *text);
/* A copy with ASCII letters in lower case, as host names are compared. */
char *text_lower_case(const char *text);
/* `text` as one word of a POSIX shell, quoted only if it needs to be. */
char *text_shell_word(const char *text);
/* The position of `name` in a comma-separated list, in any letter case, or -1. */
int text_find(const char *names, const char *name);
/* The entry at `position` in a comma-separated list, or NULL. */
char *text_entry(const char *names, int position);
/* " (did you mean PREFIXNAME?)" for the entry nearest to a misspelling, or "". */
char *text_suggestion(const char *names, const char *prefix, const char *typed);
/* The first line of a small file, such as one in /sys, without its newline. */
bool text_read_line(const char *path, char *line, size_t capacity);
/* Appends `part` to *text, after `separator` unless it is the first. Either may be NULL. */
void text_append(char **text, const char *separator, const char *part);
/* Whether `text` is longer than `ending`, and ends with it. */
bool text_ends_with(const char *text, const char *ending);
/* Returns `hash` extended by a text. NULL counts as empty. */
uint64_t text_hash(uint64_t hash, const char *text);
