#include "transfer/timer/timer.h"
#include "cli/command.h"
#include "transfer/timer/request.h"

static const axis timer_options[] = {
    {"duration", 0, AXIS_DURATION, .many = true, .max = 10, .fallback = "70us,100us,500us,1ms",
     .value = "DURATION", .help = "of the kernel"},
    {0},
};

static status run_timer(session *self) {
    return timer_measure(&self->context, options_list(self->options, "duration"));
}

const command timer_command = {
    .name = "timer",
    .order = 60,
    .summary = "the timer against a kernel of known length",
    .description =
        "Runs a kernel (on the CPU, a spin) that lasts a known time, and measures it by the "
        "device's\ntimer and by the host's clock. It warns if this machine's timings cannot be "
        "trusted.",
    .examples = "gemmbench timer\n"
                "gemmbench timer -b all --duration 10us:100ms:x10",
    .tables = (const axis *const[]){timer_options, device_options, grouping_options,
                                    sampling_options, run_options, output_options, NULL},
    .benchmark = &timer_benchmark,
    .measures = true,
    .run = run_timer,
};
