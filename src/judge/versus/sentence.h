/* Sums up the rows of `versus`: as a mean for each kind of case, and as one sentence. In both
 * functions, `rows` are the versus_matched_rows of `matches`. */
#pragma once

#include "judge/versus/matching.h"

/* Returns a new list with the rows of the table KEY_MEANS. */
json_t *versus_means(const match_list *matches, const json_t *rows);
/* Returns a sentence of at most 80 bytes, which the caller frees. There must be a row. */
char *versus_sentence(const match_list *matches, const json_t *rows);
