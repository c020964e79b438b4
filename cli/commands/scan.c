#include "fabric/scan/scan.h"
#include "cli/command.h"
#include "cli/output/outputs.h"
#include "device/vendor.h"
#include "fabric/job/agreement.h"
#include "fabric/scan/summary.h"

static const axis scan_options[] = {
    {"bytes", 0, AXIS_BYTES, .max = 1 << 30, .value = "SIZE",
     .help = "of each message (default: 64MiB on GPUs, 4MiB on the CPU)"},
    {"min-gbs", 0, AXIS_NUMBER, .value = "X", .help = "fail a pair that is slower each way"},
    {"baseline", 0, AXIS_TEXT, .value = "FILE", .help = "a saved scan to hold the rates against"},
    {"topology", 0, AXIS_TEXT, .value = "FILE",
     .help = "a table of each host's rack or switch: host, group"},
    {"device", 'b', AXIS_TEXT, .many = true, .value = "LIST",
     .help =
         "cpu, " GPU_ID_FORMS ", a UUID or gpu (default: the GPUs, or the CPU if there is none)"},
    {"warmup", 0, AXIS_COUNT, .zero = true, .max = 1000, .value = "N",
     .help = "untimed samples before each round (default: 1)"},
    {"iterations", 0, AXIS_COUNT, .max = 1000, .value = "N",
     .help = "timed samples in each round (default: 5, or 3 if they are slow)"},
    {0},
};

static status run_scan(session *self) {
    const options *given = self->options;
    scan_request asked = {
        .bytes = options_int(given, "bytes"),
        .min_gbs = options_real(given, "min-gbs"),
        .baseline_path = options_text(given, "baseline"),
        .replaces_baseline =
            self->outputs && outputs_replace(self->outputs, options_text(given, "baseline")),
        .topology_path = options_text(given, "topology"),
        .job_options = shared_job_options(given),
    };
    status outcome = scan_measure(&self->context, &asked);
    json_decref(asked.job_options);
    return outcome;
}

const command scan_command = {
    .name = "scan",
    .order = 87,
    .summary = "which host, GPU or link is slow? Pairs of hosts, and the blame",
    .description =
        "Start it with mpirun or srun on all the hosts, with one rank for each GPU. It measures "
        "disjoint\n"
        "pairs at once, one rail (local rank) at a time, and pairs suspects again with hosts that "
        "passed.\n"
        "Then it sums among each host's ranks and over the whole job. All timed data is verified, "
        "and\n"
        "rank 0 alone prints, saves and reads the files.",
    .examples = "gemmbench scan --save scan.json --save scan.html --save exclude.hosts\n"
                "gemmbench scan --min-gbs 40 --topology racks.csv\n"
                "gemmbench scan -b cpu --baseline last-month.json",
    .tables = (const axis *const[]){scan_options, run_options, output_options, NULL},
    .measures = true,
    .is_silent = agreement_is_silent,
    .run = run_scan,
    .summarize = scan_summarize,
    .leave = agreement_leave,
};
