/* The command line that repeats the winner of a search. */
#pragma once

#include "cli/options/options.h"
#include "measure/benchmark.h"

/* The caller frees it. Sampling options that were `given` stand in for the case's own. */
char *search_command_for(const bench_case *winner, const options *given);
