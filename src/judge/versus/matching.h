/* Chooses which entries of A are held against which entries of B. Partners always have the same
 * work. Where a side has it in several setups, setups that agree are preferred, and each of
 * the rest is held against each of the other side's rest. */
#pragma once

#include "judge/versus/side.h"

typedef struct match {
    const side_entry *a, *b; /* One is NULL for an entry with no partner. */
    /* This has a bit for each setup_field in which the entries of this work differ on one side. */
    unsigned varying;
} match;

typedef struct match_list {
    match *items; /* The caller frees them. */
    size_t count;
} match_list;

/* Returns every entry of both finished sides at least once, in the order in which they are shown.
 */
match_list matching_of(const side *a, const side *b);
/* Returns a bit for each setup_field in which the entries differ. */
unsigned matching_varying_fields(const side_entry *entries, size_t count);
