/* --help, written from the commands and their option tables. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

void help_write(FILE *out, const command *subject);
/* The command that follows `previous` (NULL for the first) in the order of help, or NULL. */
const command *help_next_command(const command *previous);
/* What help says of an option: its text, its choices and its default. The caller frees it. */
char *help_of_option(const command *subject, const axis *row);
/* How an option is typed, such as "-b, --device LIST...". The caller frees it. */
char *help_spelling(const axis *row);
/* The values that an option allows, comma-separated, or NULL if it is not a choice. */
const char *help_choices(const axis *row);

extern const char help_on_values[];

typedef struct exit_code_row {
    const char *code, *meaning;
} exit_code_row;
extern const exit_code_row help_exit_codes[]; /* ends in NULL */
