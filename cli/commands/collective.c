#include "cli/command.h"
#include "cli/output/outputs.h"
#include "fabric/job/agreement.h"
#include "fabric/sweep/benchmark.h"
#include "fabric/sweep/request.h"

static const axis collective_options[] = {
    {"op", 0, AXIS_CHOICE, .many = true, .choices = COLLECTIVE_OP_NAMES, .fallback = "allreduce",
     .value = "OP", .help = "the operation"},
    {"bytes", 's', AXIS_BYTES, .many = true, .max = 0x1p50, .fallback = "8:1GiB:x2",
     .value = "SIZE", .help = "of a rank's larger buffer, as nccl-tests counts it"},
    {"ranks", 0, AXIS_COUNT, .max = 1 << 20, .value = "N",
     .help = "GPUs or CPU threads (default: the launcher's ranks, or the GPUs, or 2 on the CPU)"},
    {"min-gbs", 0, AXIS_NUMBER, .value = "X",
     .help = "fail an operation whose bus bandwidth at its largest size is lower"},
    {"limits", 0, AXIS_TEXT, .value = "FILE",
     .help = "a table of least bus bandwidths: model, op, bytes, min"},
    {"baseline", 0, AXIS_TEXT, .value = "FILE",
     .help = "a saved run to hold each operation's largest size against"},
    {0},
};

static status run_collective(session *self) {
    const options *given = self->options;
    sweep_request asked = {
        .ops = options_list(given, "op"),
        .sizes = options_list(given, "bytes"),
        .chose_sizes = options_given(given, "bytes"),
        .ranks = (int)options_int(given, "ranks"),
        .min_gbs = options_real(given, "min-gbs"),
        .limits_path = options_text(given, "limits"),
        .baseline_path = options_text(given, "baseline"),
        .replaces_baseline =
            self->outputs && outputs_replace(self->outputs, options_text(given, "baseline")),
        .job_options = shared_job_options(given),
    };
    if (options_given(given, "threads"))
        status_keep(&asked.refusal,
                    fail(STATUS_USAGE, "--threads does not apply, since each rank is one thread; "
                                       "use --ranks"));
    status outcome = sweep_measure(&self->context, &asked);
    json_decref(asked.job_options);
    return outcome;
}

const command collective_command = {
    .name = "collective",
    .order = 26,
    .summary = "bandwidth and latency of collectives, against message size",
    .description = "Times each operation at each size on the slowest rank, and verifies every "
                   "timed output. It uses\n"
                   "NCCL on GPUs, and MPI or threads on the CPU. The rate is the bus bandwidth of "
                   "nccl-tests. Under\n"
                   "mpirun or srun, each process is one rank, and rank 0 alone prints and saves.",
    .examples = "gemmbench collective\n"
                "gemmbench collective --op allgather,alltoall --bytes 1MiB:4GiB:x4 --save "
                "curves.html\n"
                "gemmbench collective --bytes 1GiB --min-gbs 400",
    .tables = (const axis *const[]){collective_options, device_options, sampling_options,
                                    run_options, output_options, NULL},
    .benchmark = &collective_benchmark,
    .measures = true,
    .is_silent = agreement_is_silent,
    .run = run_collective,
    .leave = agreement_leave,
};
