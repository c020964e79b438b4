/* Lists of host names, plain or in Slurm's form: node[001-064,070],login1. */
#pragma once

#include "base/props.h"

enum { HOSTLIST_MAX_HOSTS = 200000 };

/* Gives a new list of names, never empty, from the contents of a file. Line ends, spaces, commas
 * and semicolons separate the names, and # starts a comment. Every error is STATUS_USAGE, and
 * starts with `title` and the line number, if there is one. */
MUST_CHECK status hostlist_parse(const char *title, const char *bytes, size_t size, json_t **names);
