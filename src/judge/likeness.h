/* Tells what a result is a measurement of, so that it is compared only with results of the same
 * thing. The caller frees every `char *` that these functions return. */
#pragma once

#include "record/run.h"

/* Returns the entry of the device that was measured, or NULL. For a case over several GPUs, that is
 * the first GPU's entry. It belongs to the run. */
const json_t *likeness_device(const run *record, const result *measured);

/* Tells whether the result is a copy between GPUs whose pairs differ by design, as they do with
 * NVLink bridges or with two different models. */
bool likeness_pairs_differ(const run *record, const result *measured);
/* Tells whether it is a copy between two whole GPUs of a model that links all its pairs alike. */
bool likeness_pair_has_nvlinks(const run *record, const result *measured);
/* Tells whether it is a copy between GPUs that may be slower than other pairs without a fault.
 * Pairs must be equally fast only on a whole board that links them all alike. */
bool likeness_pair_may_be_slower(const run *record, const result *measured);
/* Replaces the GPU ids in a copy's `src` and `dst` by their roles: "GPU" for the measured device,
 * and "peer" for another. The same copy then reads the same on every GPU. */
void likeness_name_ends_by_role(json_t *params, const char *device_id);
/* Returns a copy of the parameters for comparing results. It lacks the shape's name, and names a
 * copy's GPUs by their roles, unless the pairs differ by design. All working sets that overflow
 * the cache read the same, and so do all the spellings of a number. */
json_t *likeness_params(const run *record, const result *measured);
/* Returns a text that is equal for the same case, by the same engine and path, on the same model,
 * whatever the host or the GPU's number. It leaves out the shape's name. It also leaves out power
 * limits, drivers and library versions, so that a caller can report those as causes or
 * differences. But a BLAS on the wrong kernel is only like the same BLAS on the same kernel. */
char *likeness_key(const run *record, const result *measured);
/* Returns a text that is equal for all the devices of a model, however a driver spells its name.
 * Each size of MIG slice is a model of its own. */
char *likeness_model(const run *record, const result *measured);
/* Is like likeness_key, but also leaves out what a fault can change: the path that was taken and a
 * whole GPU's number of SMs. Results with the same text ought to have the same rate. */
char *likeness_demand_key(const run *record, const result *measured);

typedef enum route { ROUTE_NONE, ROUTE_H2D, ROUTE_D2H, ROUTE_PEER, ROUTE_LOCAL } route;
/* Returns where a copy goes, or ROUTE_NONE for any other benchmark. */
route likeness_route(const result *measured);
bool likeness_is_host_link(const result *measured);
bool likeness_is_collective(const result *measured);
/* This is false for a sharded product, although that has an all-reduce in it. */
bool likeness_is_all_reduce(const result *measured);

/* Names the case in a few words, such as "sustained bf16 gemm", "h2d copy" or "copy to cuda:1". */
char *likeness_title(const result *measured);
/* Does the same for a group of such results, in which any copy between GPUs is a "peer copy". */
char *likeness_group_title(const result *measured);
