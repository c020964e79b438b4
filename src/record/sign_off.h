/* A sign-off is what `compare` concludes about each node, and on what grounds. Its facts are in the
 * run's details: the title, the list of nodes, and the criteria. */
#pragma once

#include "record/run.h"

/* The states up to NODE_UNCHECKED are accepted. The others are exactly the hosts that
 * runs_failing_hosts lists. */
typedef enum node_state {
    NODE_PASSED,
    NODE_WARNED,
    NODE_UNCHECKED, /* It has a gap that is a reservation, and perhaps warnings too. */
    NODE_FAULTY,
    NODE_STALE, /* Its only failure is that of --max-age. */
    NODE_INCOMPLETE,
    NODE_SILENT, /* It is expected, but no file holds a measurement from it. */
    NODE_STATE_COUNT,
} node_state;

/* A gap is something that was not checked on a node. Those before GAP_MEMORY are reservations. The
 * others follow from the level that the user chose, or from the size of the fleet. */
typedef enum node_gap {
    GAP_SPEED,   /* A rate had no reference. */
    GAP_HEALTH,  /* No run read the health of the whole node. */
    GAP_SENSORS, /* A run tried to, and some of it could not be read. */
    GAP_SKIPPED,
    GAP_DEVICES, /* No run measured the whole node. */
    GAP_DATE,    /* A run is old, or its date is not credible. */
    GAP_MOVED,   /* A GPU failed in it and then passed elsewhere, so the node may be at fault. */
    GAP_SHARED,  /* Its link or its job failed, and the fault was not traced to one node. */
    GAP_MEMORY,
    GAP_SUSTAINED,
    GAP_LINKS,
    GAP_COMPARISON, /* No other node ran one of its cases. */
    GAP_COUNT,
} node_gap;

#define KEY_FAILING_HOSTS "failing hosts" /* a table for scripts, which the sign-off replaces */
#define KEY_SIMULATED "simulated"
#define KEY_CRITERIA "criteria"

/* A node has these, beside its host, state, model, expected GPUs and last run. */
#define KEY_GPU_COUNT "gpu_count"
#define KEY_UNCHECKED "unchecked" /* maps the name of each gap to a list of the cases concerned */

/* The criteria have these, beside the count of the runs and their first and last dates. */
#define KEY_WARN_PERCENT "warn_percent"
#define KEY_FAIL_PERCENT "fail_percent"
#define KEY_FAIL_IS_EXACT "fail_is_exact" /* The user gave the margin, so no spread widens it. */
#define KEY_MAX_AGE_SECONDS "max_age_seconds"
#define KEY_HOST_LIST "host_list" /* as --expect-hosts was given */
#define KEY_UNLISTED "unlisted"   /* the nodes that answered, but are not on that list */
#define KEY_BASELINE_RUNS "baseline_runs"
#define KEY_CHECKS "checks" /* a row for each way in which the nodes were run */
#define KEY_HAS_BASELINE "has_baseline"
#define KEY_FLOORS "floors" /* a row for each group, with the rates under which a member fails */
#define KEY_BY_GROUP "by_group"
/* Each of the next two is an object {min, highest, unit, members}, or null. */
#define KEY_BY_MODEL "by_model"
#define KEY_BY_LIMIT "by_limit"
#define KEY_HIGHEST "highest"

const char *node_state_name(node_state state);
/* A node whose state cannot be read counts as incomplete. */
node_state node_state_of(const json_t *node);
const char *node_gap_name(node_gap gap);
/* Returns the report's only run if that has a sign-off, and otherwise NULL. The comparisons that
 * release 0.1.0 saved have none. */
const run *sign_off_run(const run *const *runs, size_t count);
