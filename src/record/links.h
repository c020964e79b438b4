/* A scan keeps every pair that it measured in its run's details, under "links", in a form that
 * stays small with thousands of hosts:
 *
 *   {"hosts": ["n1", "n2", "n3"],
 *    "rails": [{"rail": 0, "usual": 48.1, "pairs": [[0, 1, 1, 48.1], [0, 2, 2, null]]}]}
 *
 * A pair lists the positions of its two hosts, its round, and its rate in GB/s, which is null if
 * the data arrived wrong. */
#pragma once

/* These are the positions in a pair's list. */
enum { PAIR_ONE, PAIR_OTHER, PAIR_ROUND, PAIR_RATE };
