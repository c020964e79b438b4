/* The command line that repeats the winner of a search. */
#pragma once

#include "measure/context.h"

/* The caller frees it. What the user `asked` of the sampling takes the place of the case's own. */
char *search_repeat_command(const bench_case *winner, const sampling_overrides *asked);
