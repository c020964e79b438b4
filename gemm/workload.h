/* One product ready to run on a device: its operands, its output and its engine. gemm, burn, the
 * shape search and each shard are built on it. Its thread must be attached to the device. */
#pragma once

#include "gemm/engines/engine.h"

/* The caller sets the first group of fields and zeroes the rest. */
typedef struct workload {
    const bench_case *spec; /* for the engine, its options and the threads */
    gemm_problem problem;
    stream *stream;
    int threads;     /* of the host: for a CPU's products, and for filling and verifying */
    bool one_by_one; /* it will be timed through workload_run_into */

    const engine *engine;
    engine_plan *plan;
    gemm_operands operands;
    size_t c_bytes;
    size_t turn;
} workload;

/* A case's whole problem on its own stream. */
workload workload_of(const trial *measured);
/* Chooses the engine and gives the device memory needed, or says why it cannot run. Allocates
 * nothing. */
MUST_CHECK status workload_check(workload *self, double *bytes);
/* Checks, refuses what does not fit, allocates, fills, and prepares the engine, which describes
 * itself in `notes`. Close it whatever this returns. */
MUST_CHECK status workload_open(workload *self, result *notes);
MUST_CHECK status workload_close(workload *self);

/* Queue: new inputs in every copy; poison in an output; products into the workload's own C; one
 * product into another output. */
MUST_CHECK status workload_fill(workload *self, operand_init init);
MUST_CHECK status workload_poison(workload *self, void *c);
MUST_CHECK status workload_run(workload *self, int64_t count);
MUST_CHECK status workload_run_into(workload *self, void *c);

/* Verifies an output of the problem's inputs. */
MUST_CHECK status workload_verify(workload *self, const void *c);
/* Runs the same algorithm on inputs whose product is exact, and verifies that. It overwrites the
 * inputs and the workload's own C. */
MUST_CHECK status workload_verify_exact(workload *self);
/* Verifies one product of exact inputs and one of the problem's, each made by workload_run_into.
 * The second stays in the workload's own C. */
MUST_CHECK status workload_prove(workload *self);

/* How long one product may take before it counts as hung. */
double workload_slowest_seconds(const workload *self);
/* The device's peak for this type, on the threads that the engine said it uses. NaN for a
 * library that may use a CPU's matrix unit. */
double workload_peak(const workload *self, const result *notes);
