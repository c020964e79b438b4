#include "transfer/timer/timer.h"
#include "cli/command.h"

static const axis timer_options[] = {
    {"duration", 0, AXIS_DURATION, .many = true, .max = 10, .fallback = "70us,100us,500us,1ms",
     .value = "DURATION", .help = "of the kernel"},
    {0},
};

static status run_timer(session *self) {
    status outcome = measure_select_devices(&self->measuring);
    if (outcome != STATUS_OK)
        return outcome;
    const json_t *durations = options_list(self->options, "duration");
    plan cases = {0};
    for (size_t i = 0; i < json_array_size(durations); i++) {
        size_t first = cases.count;
        for (size_t j = 0; j < self->measuring.devices.count; j++) {
            bench_case *added = plan_add(&cases, &timer_benchmark, self->measuring.devices.items[j],
                                         NULL, self->measuring.settings);
            props_set_real(added->params, KEY_DURATION,
                           json_number_value(json_array_get(durations, i)));
        }
        if (measure_together(&self->measuring, false))
            plan_join(&cases, first);
    }
    return session_measure(self, &cases);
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
