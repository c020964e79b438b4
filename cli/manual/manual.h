/* The reference and the shell completions, written from the commands and their option tables, and
 * the page of GPU models, written from the table of models, so that they cannot drift. The caller
 * checks `out` for errors. */
#pragma once

#include "cli/options/help.h"

void manual_write_man(FILE *out);
void manual_write_markdown(FILE *out);
void manual_write_bash(FILE *out);
void manual_write_zsh(FILE *out);
void manual_write_gpus(FILE *out);
