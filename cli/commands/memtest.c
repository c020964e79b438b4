#include "accept/memtest.h"
#include "accept/summary.h"
#include "cli/command.h"
#include "transfer/memtest/sweep.h"

static const axis memtest_options[] = {
    {"fill", 0, AXIS_PERCENT, .max = 100, .value = "PERCENT",
     .help = "of the free memory to test (default: 90% of a GPU's, 80% of the host's)"},
    {"bytes", 's', AXIS_BYTES, .value = "SIZE", .help = "test exactly this much instead"},
    {"duration", 0, AXIS_DURATION, .fallback = "60s", .value = "DURATION",
     .help = "start passes for this long; the last one is always finished"},
    {0},
};

static status run_memtest(session *self) {
    const options *given = self->options;
    const memtest_request asked = {
        .bytes = options_int(given, "bytes"),
        .fill_percent = options_real(given, "fill"),
        .seconds = options_real(given, "duration"),
    };
    status outcome = options_exclusive(given, "fill", "bytes");
    if (outcome == STATUS_OK)
        outcome = options_exclusive(given, "duration", "iterations");
    if (outcome == STATUS_OK && options_given(given, "bytes") && asked.bytes < MEMTEST_UNIT_BYTES)
        return fail(STATUS_USAGE, "--bytes %d: expected at least %d, the size of one access",
                    (int)asked.bytes, MEMTEST_UNIT_BYTES);
    return outcome == STATUS_OK ? memtest_measure(&self->context, &asked) : outcome;
}

const command memtest_command = {
    .name = "memtest",
    .order = 95,
    .summary = "patterns through a device's memory, with every word checked",
    .description =
        "Tests the memory of all the selected devices at once. One iteration is a pass of three "
        "tests: own\naddress, moving inversions on random data, and fixed patterns with their "
        "complements. A fault is\nreported with its address, its bits and whether it repeats. The "
        "host always keeps a reserve.",
    .examples = "gemmbench memtest\n"
                "gemmbench memtest -b cpu --duration 1h --save memtest-%h.json\n"
                "gemmbench memtest -b cuda:3 --fill 100% --iterations 1",
    .tables = (const axis *const[]){memtest_options, device_options, grouping_options,
                                    sampling_options, run_options, output_options, NULL},
    .measures = true,
    .run = run_memtest,
    .summarize = accept_summarize,
};
