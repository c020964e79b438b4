#include "transfer/remote/remote.h"
#include "cli/command.h"
#include "transfer/remote/request.h"

static const axis own_options[] = {
    {"mode", 0, AXIS_CHOICE, .many = true, .choices = REMOTE_MODE_NAMES,
     .fallback = REMOTE_MODE_NAMES, .value = "MODE",
     .help = "host or device memory here, to host or device memory there"},
    {"op", 0, AXIS_CHOICE, .many = true, .choices = "read,write", .fallback = "read,write",
     .value = "OP", .help = "from the server's memory, or to it"},
    {"bytes", 0, AXIS_BYTES, .many = true, .fallback = "128MiB", .value = "SIZE",
     .help = "moved in one iteration"},
    {OPTION_REMOTE_BLOCK_SIZE, 0, AXIS_BYTES, .many = true, .fallback = "256KiB:8MiB:x2",
     .value = "SIZE", .help = "of one operation"},
    {"buffer-pool", 0, AXIS_FLAG, .help = "stage through a small registered pool on each side"},
    {"token-file", 0, AXIS_TEXT, .value = "FILE",
     .help = "the server's secret (default: GEMMBENCH_TOKEN)"},
    {"device", 'b', AXIS_TEXT, .many = true, .value = "LIST",
     .help = "the GPUs on this side, or cpu for none (default: each in turn)"},
    {0},
};

static status run_remote(session *self) {
    const options *given = self->options;
    if (json_array_size(given->operands) > 1)
        return fail(STATUS_USAGE, "remote takes one HOST:PORT");
    const remote_request asked = {
        .server = json_string_value(json_array_get(given->operands, 0)),
        .token_path = options_text(given, "token-file"),
        .axes = given->values,
        .modes_are_default = !options_given(given, "mode"),
        .block_sizes_are_default = !options_given(given, OPTION_REMOTE_BLOCK_SIZE),
        .buffer_pool = options_given(given, "buffer-pool"),
    };
    return remote_measure(&self->context, &asked);
}

const command remote_command = {
    .name = "remote",
    .order = 76,
    .summary = "one-sided reads and writes of another machine's memory",
    .operands = "HOST:PORT",
    .description = "Moves a buffer in blocks to and from `gemmbench serve`, through UCX, which "
                   "picks RDMA, shared\n"
                   "memory or TCP. A write is timed until it is complete at the far side.",
    .examples = "gemmbench remote 127.0.0.1:17470\n"
                "gemmbench remote node7:17470 --token-file token --mode d2d --op write\n"
                "UCX_TLS=tcp gemmbench remote '[::1]:17470' --mode h2h --buffer-pool",
    .tables =
        (const axis *const[]){own_options, sampling_options, run_options, output_options, NULL},
    .benchmark = &remote_benchmark,
    .measures = true,
    .run = run_remote,
};
