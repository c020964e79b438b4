#include "transfer/copy/copy.h"
#include "cli/command.h"

#include <math.h>
#include <string.h>

#define LONG_RUN_SECONDS 300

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

static bool wants_memory(const options *given, const char *kind) {
    const json_t *kinds = options_list(given, "memory");
    for (size_t i = 0; i < json_array_size(kinds); i++)
        if (strcmp(json_string_value(json_array_get(kinds, i)), kind) == 0)
            return true;
    return false;
}

static copy_sweep sweep_of(session *self) {
    const options *given = self->options;
    return (copy_sweep){
        .sizes = options_list(given, "bytes"),
        .threads = measure_threads(&self->measuring),
        .async_copies =
            options_given(given, "no-async") ? NULL : options_list(given, "async-copies"),
        .h2h = !options_given(given, "no-h2h"),
        .h2d = !options_given(given, "no-h2d"),
        .d2h = !options_given(given, "no-d2h"),
        .within = !options_given(given, "no-d2d"),
        .peers = !options_given(given, "no-d2d") && !options_given(given, "no-peer"),
        .pinned = wants_memory(given, "pinned"),
        .pageable = wants_memory(given, "pageable"),
        .pageable_async = wants_memory(given, "pageable") && options_given(given, "memory"),
        .blocking = !options_given(given, "no-blocking"),
        .duplex = options_given(given, "duplex"),
        .together = measure_together(&self->measuring, false),
        .origin = options_given(given, "bytes") ? CASE_ASKED : CASE_DEFAULT_SWEEP,
        .settings = self->measuring.settings,
    };
}

static status check_sweep(const options *given, const copy_sweep *sweep) {
    status outcome = options_exclusive(given, "no-async", "no-blocking");
    if (outcome == STATUS_OK)
        outcome = options_exclusive(given, "duplex", "no-async");
    if (outcome != STATUS_OK)
        return outcome;
    if (sweep->duplex && sweep->h2d != sweep->d2h)
        return fail(STATUS_USAGE,
                    "--duplex needs both directions: drop --no-%s, or add --no-%s for peers only",
                    sweep->h2d ? "d2h" : "h2d", sweep->h2d ? "h2d" : "d2h");
    if (sweep->duplex && sweep->pageable_async)
        return fail(STATUS_USAGE, "--duplex needs --memory pinned: a pageable copy blocks");
    if (!sweep->h2h && !sweep->h2d && !sweep->d2h && !sweep->within)
        return fail(STATUS_USAGE, "--no-h2h, --no-h2d, --no-d2h and --no-d2d leave no copy");
    if (sweep->h2h && json_array_size(sweep->sizes) * json_array_size(sweep->threads) > MAX_CASES)
        return fail(STATUS_USAGE, "--bytes and --threads multiply to over 100,000 cases");
    return STATUS_OK;
}

static void tell_what_to_expect(const session *self, const plan *cases) {
    bool duplex = false;
    for (size_t i = 0; i < cases->count; i++)
        duplex = duplex || props_bool(cases->cases[i]->params, KEY_DUPLEX);
    const options *given = self->options;
    if (options_given(given, "duplex") && !duplex)
        say("warning: --duplex does nothing here, since no copy crosses a GPU's link");
    double seconds = (double)cases->group_count * copy_benchmark.sampling.min_seconds;
    if (seconds > LONG_RUN_SECONDS && cases->count <= MAX_CASES && !self->dry_run &&
        !options_given(given, "iterations") && !options_given(given, "min-time-ms"))
        say("%zu cases take over %.0f minutes; -s 256MiB or --min-time-ms 100 is quicker",
            cases->count, floor(seconds / 60));
}

static status run_copy(session *self) {
    copy_sweep sweep = sweep_of(self);
    status outcome = check_sweep(self->options, &sweep);
    if (outcome == STATUS_OK)
        outcome = measure_select_devices(&self->measuring);
    if (outcome != STATUS_OK)
        return outcome;
    plan cases = {0};
    copy_plan_sweep(&cases, &self->measuring.devices, &sweep);
    if (!cases.count)
        return fail(STATUS_UNSUPPORTED, "--no-h2h leaves no copy, since no GPU is selected");
    tell_what_to_expect(self, &cases);
    return session_measure(self, &cases);
}

const command copy_command = {
    .name = "copy",
    .order = 40,
    .summary = "host, device and peer copies",
    .description =
        "Times each way that bytes can go in this machine, and checks every byte that arrives: "
        "within\nthe host, to and from each GPU, within it, and between every two. Links are "
        "measured in turn;\n--together loads them all at once, which shows a switch that they "
        "share. Bytes count once.",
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
