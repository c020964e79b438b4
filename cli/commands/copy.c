#include "transfer/copy/copy.h"
#include "cli/command.h"
#include "transfer/copy/request.h"

static const axis copy_options[] = {
    {"bytes", 's', AXIS_BYTES, .many = true, .fallback = "1KiB:256MiB:x4", .value = "SIZE",
     .help = "of one copy"},
    {"memory", 0, AXIS_CHOICE, .many = true, .choices = "pinned,pageable",
     .fallback = "pinned,pageable", .value = "KIND", .help = "host memory to and from a GPU"},
    {"async-copies", 0, AXIS_COUNT, .many = true, .max = 1024, .fallback = "4", .value = "N",
     .help = "separate buffers in flight in an async copy"},
    {"duplex", 0, AXIS_FLAG, .help = "run both directions of each link at once"},
    {"no-h2h", 0, AXIS_FLAG, .help = "leave out copies within the host"},
    {"no-h2d", 0, AXIS_FLAG, .help = "leave out copies from the host to a GPU"},
    {"no-d2h", 0, AXIS_FLAG, .help = "leave out copies from a GPU to the host"},
    {"no-d2d", 0, AXIS_FLAG, .help = "leave out copies within a GPU and between GPUs"},
    {"no-peer", 0, AXIS_FLAG, .help = "leave out copies between GPUs"},
    {"no-async", 0, AXIS_FLAG, .help = "leave out a GPU's async copies"},
    {"no-blocking", 0, AXIS_FLAG, .help = "leave out a GPU's blocking copies"},
    {0},
};

static copy_request request_of(const options *given) {
    return (copy_request){
        .sizes = options_list(given, "bytes"),
        .sizes_are_default = !options_given(given, "bytes"),
        .async_copies =
            options_given(given, "no-async") ? NULL : options_list(given, "async-copies"),
        .h2h = !options_given(given, "no-h2h"),
        .h2d = !options_given(given, "no-h2d"),
        .d2h = !options_given(given, "no-d2h"),
        .within = !options_given(given, "no-d2d"),
        .peers = !options_given(given, "no-d2d") && !options_given(given, "no-peer"),
        .pinned = options_has(given, "memory", "pinned"),
        .pageable = options_has(given, "memory", "pageable"),
        .pageable_async =
            options_has(given, "memory", "pageable") && options_given(given, "memory"),
        .blocking = !options_given(given, "no-blocking"),
        .duplex = options_given(given, "duplex"),
    };
}

static status check_options(const options *given, const copy_request *asked) {
    status outcome = options_exclusive(given, "no-async", "no-blocking");
    if (outcome == STATUS_OK)
        outcome = options_exclusive(given, "duplex", "no-async");
    if (outcome != STATUS_OK)
        return outcome;
    if (asked->duplex && asked->h2d != asked->d2h)
        return fail(STATUS_USAGE,
                    "--duplex needs both directions: drop --no-%s, or add --no-%s for peers only",
                    asked->h2d ? "d2h" : "h2d", asked->h2d ? "h2d" : "d2h");
    if (asked->duplex && asked->pageable_async)
        return fail(STATUS_USAGE, "--duplex needs --memory pinned: a pageable copy blocks");
    if (!asked->h2h && !asked->h2d && !asked->d2h && !asked->within)
        return fail(STATUS_USAGE, "--no-h2h, --no-h2d, --no-d2h and --no-d2d leave no copy");
    return STATUS_OK;
}

static status run_copy(session *self) {
    const copy_request asked = request_of(self->options);
    status outcome = check_options(self->options, &asked);
    return outcome == STATUS_OK ? copy_measure(&self->context, &asked) : outcome;
}

const command copy_command = {
    .name = "copy",
    .order = 40,
    .summary = "host, device and peer copies",
    .description =
        "Times each way that bytes can go in this machine: within the host, to and from each GPU,\n"
        "within it, and between every two. Links are measured in turn; --together loads them all "
        "at once,\nwhich shows a switch that they share. Bytes count once, and the last copy is "
        "checked in full.",
    .examples = "gemmbench copy -s 256MiB\n"
                "gemmbench copy -s 1GiB --no-h2h --no-d2d --memory pinned --together\n"
                "gemmbench copy -s 256MiB --duplex\n"
                "gemmbench copy -b cpu -s 1GiB --threads 1:16:x2",
    .tables = (const axis *const[]){copy_options, device_options, grouping_options,
                                    sampling_options, run_options, output_options, NULL},
    .benchmark = &copy_benchmark,
    .measures = true,
    .run = run_copy,
};
