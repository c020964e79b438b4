/* A workload is one product that is ready to run on a device, with its operands, its output and its
 * engine. gemm, burn, the shape search and each shard are built on it. The thread that uses it must
 * be attached to the device. */
#pragma once

#include "gemm/engines/engine.h"

/* The caller sets the first group of fields and zeroes the rest. */
typedef struct workload {
    const bench_case *spec; /* gives the engine and its options */
    gemm_problem problem;
    stream *stream;
    int threads;     /* host threads, for filling and verifying, and for a CPU's products */
    bool one_by_one; /* whether it will be timed through workload_run_into */

    const engine *engine;
    engine_plan *plan;
    gemm_operands operands;
    size_t c_bytes;
    size_t next_copy; /* the copy of the operands that workload_run_into uses next */
    /* This is the digest of the latest product of the problem's inputs that was verified. */
    uint64_t digest;
} workload;

/* Returns an unopened workload for a trial's whole problem, on the trial's stream. */
workload workload_of(const trial *measured);
/* Chooses the engine and gives the device memory needed, or says why the workload cannot run. It
 * allocates nothing. */
MUST_CHECK status workload_check(workload *self, double *bytes);
/* Checks that the workload can run and fits in memory, allocates and fills the operands, and
 * prepares the engine, which describes itself in `notes`. Call workload_close even if this
 * fails. */
MUST_CHECK status workload_open(workload *self, result *notes);
MUST_CHECK status workload_close(workload *self);

/* These four only queue their work. This one writes new inputs to every copy of the operands. */
MUST_CHECK status workload_fill(workload *self, operand_init init);
/* Fills an output with values that no product gives, so that unwritten elements are noticed. */
MUST_CHECK status workload_poison(workload *self, void *c);
/* Computes `count` products into the workload's own C. */
MUST_CHECK status workload_run(workload *self, int64_t count);
/* Computes one product into `c`. */
MUST_CHECK status workload_run_into(workload *self, void *c);

/* Verifies that `c` is the product of the problem's inputs. */
MUST_CHECK status workload_verify(workload *self, const void *c);
/* Runs the same algorithm on inputs whose product is exact, and verifies that. It overwrites the
 * inputs and the workload's own C. */
MUST_CHECK status workload_verify_exact(workload *self);
/* Fills the operands anew from `problem`, whose seed the caller may have changed, and verifies one
 * product that is made by workload_run_into. That product stays in the workload's own C. */
MUST_CHECK status workload_prove_inputs(workload *self);
/* Does the same on inputs whose product is exact, and then calls workload_prove_inputs. */
MUST_CHECK status workload_prove(workload *self);
/* Records the digest and the problem's seed, once a product of that seed has been verified. The
 * first call after workload_open sets `digest` and `seed` in the details. The next 15 add to
 * `later_digests`, and any further ones do nothing. */
void workload_note_digest(const workload *self, result *notes);

/* Returns how long one product may take before it counts as hung. */
double workload_slowest_seconds(const workload *self);
/* Returns the device's peak for this type, on the number of threads that the engine reported in
 * `notes`. It is NaN if the library may use a CPU's matrix unit. */
double workload_peak(const workload *self, const result *notes);
