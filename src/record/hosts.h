/* Which hosts a run is about, and which of them it blames. A job's run is saved by rank 0, but it
 * belongs to all the job's hosts, so a fault that names no rank blames none of them. */
#pragma once

#include "record/run.h"

/* Tells whether ranks on several hosts made this result. */
bool result_spans_hosts(const result *self);
bool run_spans_hosts(const run *self);
/* Returns a new list of the hosts of the run's job, in natural order and without repeats. */
json_t *run_job_hosts(const run *self);
/* Returns such a list of the hosts that the run is about: those that it ran on, or those of the
 * files that it read. */
json_t *run_covered_hosts(const run *self);
/* Returns a new list of the keys of `set`, in natural order. */
json_t *hosts_in_order(json_t *set);
/* Returns the one host that a finding is against, or NULL. A finding with a peer is against the
 * link between two hosts. */
const char *finding_blamed_host(const run *record, const finding *found);
/* Returns a new list of the hosts that the runs fail, in natural order and without repeats. */
json_t *runs_failing_hosts(const run *const *runs, size_t count);
/* Returns "n1, n2, n3 and 5 more" for a list of names, of which it shows `most`. The caller frees
 * it. */
char *hosts_phrase(const json_t *names, size_t most);
