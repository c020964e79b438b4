/* Declares the keys, and the names of benchmarks and commands, that results and runs carry from one
 * folder to another. device/keys.h explains the rows. */
#pragma once

#include "device/keys.h"

#include <stdbool.h>

#define SUBCOMMAND_CHECK "check"
#define SUBCOMMAND_COMPARE "compare"
#define SUBCOMMAND_SHARD "shard"
#define SUBCOMMAND_TREND "trend"
#define SUBCOMMAND_VERSUS "versus"

#define BENCHMARK_GEMM "gemm"
#define BENCHMARK_MODEL "model" /* shown, but never saved; see report/totals.h */
#define BENCHMARK_BURN "burn"
#define BENCHMARK_SHARD "shard"
#define BENCHMARK_SCAN "scan"
#define BENCHMARK_COPY "copy"
#define BENCHMARK_KERNEL "kernel"
#define BENCHMARK_MEMTEST "memtest"
#define BENCHMARK_DISK "disk"
#define BENCHMARK_COLLECTIVE "collective"
#define BENCHMARK_REMOTE "remote"
#define BENCHMARK_TIMER "timer"

/* These are the values of KEY_CUT_SHORT. The case hung; a signal or the deadline stopped the run;
 * or the case was not started, because its device had failed before. */
#define CUT_SHORT_HUNG "hung"
#define CUT_SHORT_STOPPED "stopped"
#define CUT_SHORT_NOT_STARTED "not_started"

#define CHECK_LEVEL_NAMES "quick,standard,full"
#define COLLECTIVE_OP_NAMES "allreduce,allgather,reducescatter,alltoall,sendrecv"

/* These are the parameters of a case. */
#define PARAMETER_KEYS(KEY)                                                              \
    KEY(KEY_M, "m", "")                                                                  \
    KEY(KEY_N, "n", "")                                                                  \
    KEY(KEY_K, "k", "")                                                                  \
    KEY(KEY_BATCH, "batch", "")                                                          \
    KEY(KEY_SIZE, "size", "")     /* M, N and K at once */                               \
    KEY(KEY_SHAPE, "shape", "")   /* M, N and K as one text */                           \
    KEY(KEY_SHAPES, "shapes", "") /* the rows of --shapes, or how many a search tried */ \
    KEY(KEY_DTYPE, "dtype", "")                                                          \
    KEY(KEY_LAYOUT, "layout", "")                                                        \
    KEY(KEY_INIT, "init", "") /* how the operands are filled */                          \
    KEY(KEY_FAST_ACCUM, "fast_accum", "")                                                \
    KEY(KEY_REGIME, "regime", "") /* "burst" or "sustained" */                           \
    KEY(KEY_THREADS, "threads", "")                                                      \
    KEY(KEY_RANKS, "ranks", "")                                                          \
    KEY(KEY_SHARDS, "shards", "")                                                        \
    KEY(KEY_PANELS, "panels", "")                                                        \
    KEY(KEY_HOSTS, "hosts", "")                                                          \
    KEY(KEY_SCOPE, "scope", "") /* which ranks of a scan worked together */              \
    KEY(KEY_RAIL, "rail", "")   /* a local rank */                                       \
    KEY(KEY_SRC, "src", "")                                                              \
    KEY(KEY_DST, "dst", "")                                                              \
    KEY(KEY_METHOD, "method", "")                                                        \
    KEY(KEY_MEMORY, "memory", "") /* "pinned" or "pageable" host memory */               \
    KEY(KEY_MODE, "mode", "")                                                            \
    KEY(KEY_OP, "op", "") /* "read", "write", or a collective */                         \
    KEY(KEY_DUPLEX, "duplex", "")                                                        \
    KEY(KEY_TOGETHER, "together", "") /* several devices copy at once */                 \
    KEY(KEY_COPIES, "copies", "")                                                        \
    KEY(KEY_BYTES, "bytes", "B")                                                         \
    KEY(KEY_SIZE_BYTES, "size_bytes", "B")                                               \
    KEY(KEY_BLOCK_BYTES, "block_bytes", "B")                                             \
    KEY(KEY_BLOCK_SIZE, "block_size", "")              /* see key_with_unit */           \
    KEY(KEY_BLOCK_SIZE_BYTES, "block_size_bytes", "B") /* shown, but never saved */      \
    KEY(KEY_NUM_BLOCKS, "num_blocks", "")                                                \
    KEY(KEY_BLOCKS_PER_BATCH, "blocks_per_batch", "")                                    \
    KEY(KEY_BOUNCE_BLOCKS, "bounce_blocks", "")                                          \
    KEY(KEY_MEDIUM, "medium", "") /* what holds the file of `disk` */                    \
    KEY(KEY_STAGED, "staged", "") /* which ends of `remote` pass through host memory */  \
    KEY(KEY_TYPE, "type", "")                                                            \
    KEY(KEY_OUT_TYPE, "out_type", "")                                                    \
    KEY(KEY_PULSE, "pulse", "s") /* the period of a burn's load */                       \
    KEY(KEY_DURATION, "duration", "s")

/* These are the members of a saved result. Tables and findings also use them as columns. */
#define RESULT_KEYS(KEY)                  \
    KEY(KEY_BENCHMARK, "benchmark", "")   \
    KEY(KEY_DEVICE, "device", "")         \
    KEY(KEY_PARAMS, "params", "")         \
    KEY(KEY_ENGINE, "engine", "")         \
    KEY(KEY_LIBRARY, "library", "")       \
    KEY(KEY_STATUS, "status", "")         \
    KEY(KEY_REASON, "reason", "")         \
    KEY(KEY_WARNINGS, "warnings", "")     \
    KEY(KEY_LABELS, "labels", "")         \
    KEY(KEY_ITERATIONS, "iterations", "") \
    KEY(KEY_SECONDS, "seconds", "s")      \
    KEY(KEY_UNIT, "unit", "")             \
    KEY(KEY_RATE, "rate", "")             \
    KEY(KEY_PEAK, "peak", "")             \
    KEY(KEY_MIN, "min", "")               \
    KEY(KEY_P99, "p99", "")               \
    KEY(KEY_MEDIAN, "median", "")         \
    KEY(KEY_NOW, "now", "")               \
    KEY(KEY_METRICS, "metrics", "")       \
    KEY(KEY_VALUE, "value", "")           \
    KEY(KEY_VALUES, "values", "")         \
    KEY(KEY_SERIES, "series", "")         \
    KEY(KEY_SENSORS, "sensors", "")       \
    KEY(KEY_DETAILS, "details", "")

/* These appear in a result's metrics and details, and in the rows of its tables. */
#define FIGURE_KEYS(KEY)                                                                           \
    KEY(KEY_BUS_BANDWIDTH, "bus_bandwidth", "GB/s")                                                \
    KEY(KEY_ALGORITHM_BANDWIDTH, "algorithm_bandwidth", "GB/s")                                    \
    KEY(KEY_BELOW_LARGEST, "below_largest", "") /* see judge/node/curve.h */                       \
    KEY(KEY_FIRST_RANK_SENSORS, "first_rank_sensors", "")                                          \
    KEY(KEY_MPI_VERSION, "mpi_version", "")                                                        \
    KEY(KEY_MESSAGE_BYTES, "message_bytes", "B") /* of one collective call */                      \
    KEY(KEY_PATH, "path", "")                    /* the way that a transfer really took */         \
    KEY(KEY_IN_CACHE, "in_cache", "")            /* some of the data stayed in a cache */          \
    KEY(KEY_COUNTS_READ_AND_WRITE, "counts_read_and_write", "") /* see work_counts */              \
    KEY(KEY_OLD_BLAS_KERNEL, "old_blas_kernel", "") /* BLAS ran an older CPU's kernel */           \
    KEY(KEY_BESIDE_NATIVE, "beside_native", "")     /* that engine is judged in its place */       \
    KEY(KEY_LIBRARY_VERSION, "library_version", "") /* without the name of a kernel */             \
    KEY(KEY_CUBLAS_VERSION, "cublas_version", "")   /* 120604 for 12.6.4 */                        \
    KEY(KEY_ALGORITHM, "algorithm", "")             /* the one that the library ran */             \
    KEY(KEY_WRONG_ALGORITHM, "wrong_algorithm", "") /* one whose output was wrong */               \
    KEY(KEY_PLACE, "place", "")       /* of an algorithm in the library's list, from 1 */          \
    KEY(KEY_LEFT_OUT, "left_out", "") /* how many algorithms were not used */                      \
    KEY(KEY_DIGEST, "digest", "")     /* of the output's bits, for the inputs of `seed` */         \
    KEY(KEY_LATER_DIGESTS, "later_digests", "") /* {seed: digest} for a burn's further seeds */    \
    KEY(KEY_OUTPUTS_CHECKED, "outputs_checked", "") /* set only if every output was checked */     \
    KEY(KEY_COVERED, "covered", "%") /* the share of a device's memory that was tested */          \
    KEY(KEY_MULTIPLYING, "multiplying", "GFLOP/s") /* see result_speed */                          \
    KEY(KEY_BUSY_RATE, "busy_rate", "GFLOP/s")     /* over the time of products and comparisons */ \
    KEY(KEY_BUSY_SECONDS, "busy_seconds", "s")     /* that time */                                 \
    KEY(KEY_SLOWDOWNS, "slowdowns", "")    /* a burn's slow stretches, with the next four keys */  \
    KEY(KEY_AT_SECONDS, "at_seconds", "s") /* since the burn began */                              \
    KEY(KEY_IS_DIP, "is_dip", "")          /* it was too brief to be a stretch of its own */       \
    KEY(KEY_FASTEST, "fastest", "GFLOP/s") /* the busy rate of the fastest stretch */              \
    KEY(KEY_FASTEST_CLOCK_MHZ, "fastest_clock_mhz", "MHz")                                         \
    KEY(KEY_KEPT_BASELINE, "kept_baseline", "") /* see baseline.h */                               \
    KEY(KEY_DIPS, "dips", "")                   /* how many a burn had */                          \
    KEY(KEY_SEEDS, "seeds", "")                 /* how many a burn used, if more than one */       \
    KEY(KEY_IS_LATER_TYPE, "is_later_type", "") /* a rotation chose it after the first */          \
    KEY(KEY_PULSES, "pulses", "")                                                                  \
    KEY(KEY_IDLE, "idle", "%")                   /* the share of a pulsed burn's time */           \
    KEY(KEY_AFTER_IDLE, "after_idle", "GFLOP/s") /* the speed at the start of a pulse */           \
    KEY(KEY_SENSORS_OF_WHOLE_BURN, "sensors_of_whole_burn", "")                                    \
    KEY(KEY_FIRST_ATTEMPT, "first_attempt", "") /* what `check` measured before it tried again */  \
    KEY(KEY_LATER_ATTEMPTS, "later_attempts", "")                                                  \
    KEY(KEY_ENDED, "ended", "")         /* when a case failed, or else when its group ended */     \
    KEY(KEY_TOO_SLOW, "too_slow", "")   /* an attempt fell short of its reference */               \
    KEY(KEY_CUT_SHORT, "cut_short", "") /* why a case has no result; see CUT_SHORT_HUNG */         \
    KEY(KEY_CULPRIT, "culprit", "")     /* who is to blame for a wrong answer */                   \
    KEY(KEY_BLAMED, "blamed", "")       /* the ranks at fault, each with its finding */            \
    KEY(KEY_RANK, "rank", "")                                                                      \
    KEY(KEY_MODEL, "model", "")                                                                    \
    KEY(KEY_COMPUTE_SECONDS, "compute_seconds", "s")                                               \
    KEY(KEY_COMMUNICATION_SECONDS, "communication_seconds", "s")                                   \
    KEY(KEY_RANK_DEVICES, "rank_devices", "") /* each rank's host and device */                    \
    KEY(KEY_USUAL, "usual", "GB/s") /* what a scan takes for a sound pair's or host's rate */      \
    KEY(KEY_LEAST_COMPUTE_SECONDS, "least_compute_seconds", "s")                                   \
    KEY(KEY_CROWDED, "crowded", "")                       /* the rank shares its cores */          \
    KEY(KEY_LEFT_OUT_ALGORITHM, "left_out_algorithm", "") /* the rank dropped a wrong one */

/* These appear in a run's details, tables and findings, and in the rows of a table of limits. */
#define RUN_KEYS(KEY)                                                                        \
    KEY(KEY_HOST, "host", "")                                                                \
    KEY(KEY_DEVICES, "devices", "")                                                          \
    KEY(KEY_COMMAND, "command", "")                                                          \
    KEY(KEY_SUBCOMMAND, "subcommand", "") /* such as "check"; "" for the overview */         \
    KEY(KEY_KERNEL, "kernel", "")         /* of the host, like the next one */               \
    KEY(KEY_ARCHITECTURE, "architecture", "")                                                \
    KEY(KEY_WHOLE_HOST, "whole_host", "") /* the user left no GPU out */                     \
    KEY(KEY_JOB_HOSTS, "job_hosts", "")   /* the hosts of all the ranks */                   \
    KEY(KEY_NODES, "nodes", "")           /* of a comparison; see record/sign_off.h */       \
    KEY(KEY_PEER, "peer", "") /* the other end of the link that a finding is against */      \
    KEY(KEY_GROUP, "group", "")                                                              \
    KEY(KEY_LINKS, "links", "") /* of a scan; see record/links.h */                          \
    KEY(KEY_TRANSPORT, "transport", "")                                                      \
    KEY(KEY_RAILS, "rails", "")                                                              \
    KEY(KEY_PAIRS, "pairs", "")                                                              \
    KEY(KEY_VERSION, "version", "")                                                          \
    KEY(KEY_VERDICT, "verdict", "")                                                          \
    KEY(KEY_MESSAGE, "message", "")                                                          \
    KEY(KEY_SEVERITY, "severity", "")                                                        \
    KEY(KEY_CAUSE, "cause", "")             /* a finding's cause, as one word for scripts */ \
    KEY(KEY_AGAINST, "against", "")         /* the reference that a slow result missed */    \
    KEY(KEY_BRIEF, "brief", "")             /* a finding's short form, for the summary */    \
    KEY(KEY_REMEDY, "remedy", "")           /* what to do, where the message does not say */ \
    KEY(KEY_IDENTITY, "identity", "")       /* see fleet_place */                            \
    KEY(KEY_LIMIT_GBS, "limit_gbs", "GB/s") /* what clears a scan's finding */               \
    KEY(KEY_SHORTFALL_PERCENT, "shortfall_percent", "%")                                     \
    KEY(KEY_ERROR, "error", "")                                                              \
    KEY(KEY_CASE, "case", "") /* the title of the result that a finding is about */          \
    KEY(KEY_FILE, "file", "")                                                                \
    KEY(KEY_OPTION, "option", "") /* the flag that set a limit */                            \
    KEY(KEY_HEALTH, "health", "") /* a report of health_stop for each device */              \
    KEY(KEY_GROUPS, "groups", "") /* of a comparison; see record/groups.h */                 \
    KEY(KEY_TITLE, "title", "")                                                              \
    KEY(KEY_WARN_BELOW, "warn_below", "")                                                    \
    KEY(KEY_FAIL_BELOW, "fail_below", "")                                                    \
    KEY(KEY_MEMBERS, "members", "")                                                          \
    KEY(KEY_SEED, "seed", "")                                                                \
    KEY(KEY_DRY_RUN, "dry_run", "")                                                          \
    KEY(KEY_STARTUP_SECONDS, "startup_seconds", "s")

/* These say how hard a run or a case was asked to try, and what it was held against. */
#define DEMAND_KEYS(KEY)                                                               \
    KEY(KEY_ASKED_SECONDS, "asked_seconds", "s")  /* the least time under load */      \
    KEY(KEY_LOADED_DEVICES, "loaded_devices", "") /* how many ran the case at once */  \
    KEY(KEY_ASKED_ITERATIONS, "asked_iterations", "")                                  \
    KEY(KEY_LEVEL, "level", "") /* of a check */                                       \
    KEY(KEY_EXPECTED_GPUS, "expected_gpus", "")                                        \
    KEY(KEY_FILLED_BYTES, "filled_bytes", "B") /* by a burn's outputs */               \
    KEY(KEY_TESTED_BYTES, "tested_bytes", "B") /* by a memory test */                  \
    KEY(KEY_JUDGED, "judged", "")              /* the references of a rate, by name */ \
    KEY(KEY_BASIS, "basis", "")                /* where a reference comes from */      \
    KEY(KEY_UNJUDGED, "unjudged", "")          /* The rate needed a reference, and had none. */

/* These say what limits a product, and make the totals of `gemm --model`. */
#define PRODUCT_KEYS(KEY)                                                                        \
    KEY(KEY_WORKING_SET_BYTES, "working_set_bytes", "B") /* a parameter: the operands' copies */ \
    KEY(KEY_OUTPUT_TYPE, "output_type", "")              /* the type of C */                     \
    KEY(KEY_LIMITED_BY, "limited_by", "")                /* see record/product.h */              \
    KEY(KEY_TRAFFIC, "traffic", "GB/s")  /* the rate at which A, B and C are moved */            \
    KEY(KEY_OF_MEMORY, "of_memory", "%") /* that rate as a share of the memory's bandwidth */    \
    KEY(KEY_TOKENS, "tokens", "") /* in a row of the table KEY_MODEL, like the next three */     \
    KEY(KEY_WEIGHTS, "weights", "")                                                              \
    KEY(KEY_TOKENS_PER_SECOND, "tokens_per_second", "tokens/s")                                  \
    KEY(KEY_GFLOPS, "gflops", "GFLOP/s")                                                         \
    KEY(KEY_PROJECTIONS, "projections", "") /* the table of a model's products */                \
    KEY(KEY_LAYERS, "layers", "")           /* how many have that product */                     \
    KEY(KEY_MODEL_NOTES, "model_notes", "") /* lines that say what that table leaves out */

/* These are the tables and details of a trend, and their columns; see docs/trend.md. */
#define TREND_KEYS(KEY)                         \
    KEY(KEY_TREND, "trend", "")                 \
    KEY(KEY_TREND_DEVICES, "trend_devices", "") \
    KEY(KEY_DATE, "date", "")                   \
    KEY(KEY_STATE, "state", "")                 \
    KEY(KEY_REMAPPED_ROWS, "remapped_rows", "") \
    KEY(KEY_RUN_COUNT, "run_count", "")         \
    KEY(KEY_FIRST_RUN, "first_run", "")         \
    KEY(KEY_LAST_RUN, "last_run", "")           \
    KEY(KEY_SINCE, "since", "")                 \
    KEY(KEY_NOTES, "notes", "")
#define TREND_STATE_WORSE "worse"
#define TREND_STATE_STEADY "steady"
#define TREND_STATE_UNTOLD "too few runs"

/* These belong to the excerpts of `report -b`; see record/excerpt.h. */
#define EXCERPT_KEYS(KEY)                                                           \
    KEY(KEY_EXCERPT, "excerpt", "")                                                 \
    KEY(KEY_SIMULATED, "simulated", "")                                             \
    KEY(KEY_REPEAT, "repeat", "") /* the command that repeats a run */              \
    KEY(KEY_WORDS, "words", "")                                                     \
    KEY(KEY_LIMITS, "limits", "")                                                   \
    KEY(KEY_ALONE, "alone", "")                                                     \
    KEY(KEY_SIBLINGS_MEDIAN, "siblings_median", "") /* in the unit of its result */ \
    KEY(KEY_MODEL_RATE, "model_rate", "") /* what is expected, if the run did not judge it */

EXCERPT_KEYS(DECLARE_KEY)
TREND_KEYS(DECLARE_KEY)
PARAMETER_KEYS(DECLARE_KEY)
RESULT_KEYS(DECLARE_KEY)
FIGURE_KEYS(DECLARE_KEY)
RUN_KEYS(DECLARE_KEY)
DEMAND_KEYS(DECLARE_KEY)
PRODUCT_KEYS(DECLARE_KEY)

/* Returns the unit that is declared for a key, or "" if it has none or is not declared. */
const char *key_unit(const char *key);
/* Returns the key that declares the unit of a benchmark's parameter. That is the parameter's own
 * key, with one exception: `block_size` counts a GPU's threads in the kernel benchmark, but bytes
 * in the remote one. */
const char *key_with_unit(const char *benchmark, const char *parameter);
/* Tells whether `key` is in a list that ends with NULL. */
bool key_is_among(const char *key, const char *const *list);
