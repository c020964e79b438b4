/* Turns the matches into the rows of the tables KEY_VERSUS and KEY_UNMATCHED. */
#pragma once

#include "judge/versus/matching.h"

/* Both return a new list, with the rows in the order of their matches. */
json_t *versus_matched_rows(const match_list *matches, const side *a, const side *b);
json_t *versus_unmatched_rows(const match_list *matches, const side *a, const side *b);
