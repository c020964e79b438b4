#include "transfer/kernel/kernel.h"
#include "cli/command.h"
#include "transfer/copy/copy.h"
#include "transfer/element.h"

#include <string.h>

static const axis kernel_options[] = {
    {"type", 0, AXIS_CHOICE, .many = true, .choices = ELEMENT_NAMES, .fallback = ELEMENT_NAMES,
     .value = "TYPE", .help = "of the elements that the stride kernel reads"},
    {"out-type", 0, AXIS_CHOICE, .many = true, .choices = ELEMENT_NAMES, .value = "TYPE",
     .help = "convert them to this"},
    {"block-size", 0, AXIS_COUNT, .many = true, .max = 1024, .fallback = "256", .value = "N",
     .help = "a GPU's threads in a block of the stride kernel"},
    {"num-blocks", 0, AXIS_COUNT, .many = true, .max = INT32_MAX, .value = "N",
     .help = "its blocks (default: as many as the GPU runs at once)"},
    {"bytes", 's', AXIS_BYTES, .many = true, .fallback = "256MiB", .value = "SIZE",
     .help = "of the input"},
    {"method", 0, AXIS_CHOICE, .many = true, .choices = "stride,tuned", .fallback = "stride,tuned",
     .value = "METHOD", .help = "one element at a time, or 16 bytes in the best launch found"},
    {"mode", 0, AXIS_CHOICE, .many = true, .choices = "batched,cold", .fallback = "batched,cold",
     .value = "MODE", .help = "launches back to back, or one after flushing the cache"},
    {0},
};

static void add_axis(json_t *axes, const char *param, json_t *values) {
    if (values)
        props_set(axes, param, json_incref(values));
}

/* The parameters of one method's cases on one kind of device. */
static status expand(session *self, json_t *method, bool on_cpu, json_t **combinations) {
    const options *given = self->options;
    bool stride = strcmp(json_string_value(method), "stride") == 0;
    json_t *axes = json_pack("{s:[O]}", KEY_METHOD, method);
    add_axis(axes, KEY_SIZE_BYTES, options_list(given, "bytes"));
    if (stride) {
        add_axis(axes, KEY_TYPE, options_list(given, "type"));
        add_axis(axes, KEY_OUT_TYPE, options_list(given, "out-type"));
    }
    if (stride && !on_cpu) {
        add_axis(axes, KEY_BLOCK_SIZE, options_list(given, "block-size"));
        add_axis(axes, KEY_NUM_BLOCKS, options_list(given, "num-blocks"));
    }
    if (on_cpu)
        add_axis(axes, KEY_THREADS, measure_threads(&self->measuring));
    add_axis(axes, KEY_MODE, options_list(given, "mode"));
    status outcome = axes_expand(axes, combinations);
    json_decref(axes);
    return outcome;
}

/* A CPU and a GPU have different axes, so they are never measured at once. */
static status plan_method(session *self, json_t *method, bool on_cpu, plan *cases) {
    json_t *combinations = NULL;
    status outcome = expand(self, method, on_cpu, &combinations);
    for (size_t i = 0; i < json_array_size(combinations) && cases->count <= MAX_CASES; i++) {
        size_t first = cases->count;
        for (size_t j = 0; j < self->measuring.devices.count; j++)
            if ((self->measuring.devices.items[j]->kind == DEVICE_CPU) == on_cpu)
                kernel_plan_add(cases, self->measuring.devices.items[j],
                                json_array_get(combinations, i), self->measuring.settings);
        if (measure_together(&self->measuring, false) && cases->count > first + 1)
            copy_plan_join(cases, first);
    }
    json_decref(combinations);
    return outcome;
}

static status check_sizes(const options *given) {
    const json_t *sizes = options_list(given, "bytes");
    for (size_t i = 0; i < json_array_size(sizes); i++)
        if (json_integer_value(json_array_get(sizes, i)) < KERNEL_WIDE_BYTES)
            return fail(STATUS_USAGE, "--bytes %d: expected at least %d, the widest element",
                        (int)json_integer_value(json_array_get(sizes, i)), KERNEL_WIDE_BYTES);
    return STATUS_OK;
}

static status run_kernel(session *self) {
    const options *given = self->options;
    const json_t *methods = options_list(given, "method");
    status outcome = check_sizes(given);
    if (outcome == STATUS_OK)
        outcome = measure_select_devices(&self->measuring);
    if (outcome != STATUS_OK)
        return outcome;
    bool cpu_only =
        self->measuring.devices.count == 1 && self->measuring.devices.items[0]->kind == DEVICE_CPU;
    if (cpu_only && (options_given(given, "block-size") || options_given(given, "num-blocks")))
        say("warning: --block-size and --num-blocks are for GPUs; on the CPU, use --threads");
    plan cases = {0};
    for (int on_cpu = 1; on_cpu >= (int)cpu_only; on_cpu--)
        for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(methods); i++)
            outcome = plan_method(self, json_array_get(methods, i), on_cpu, &cases);
    if (outcome == STATUS_OK)
        outcome = session_measure(self, &cases);
    plan_clear(&cases);
    return outcome;
}

const command kernel_command = {
    .name = "kernel",
    .order = 50,
    .summary = "memory traffic of a copy kernel",
    .description =
        "Times a grid-stride copy kernel for each element type, and a tuned 16-byte one that finds "
        "the\nmemory's real bandwidth. On the CPU, threads take the place of the grid. Bytes read "
        "and bytes\nwritten both count, and every byte of the output is checked.",
    .examples = "gemmbench kernel\n"
                "gemmbench kernel --method tuned --bytes 1GiB\n"
                "gemmbench kernel --type u32 --block-size 64:1024:x2 --num-blocks 128:8192:x4\n"
                "gemmbench kernel --type u8 --out-type f32 --mode cold",
    .tables = (const axis *const[]){kernel_options, device_options, grouping_options,
                                    sampling_options, run_options, output_options, NULL},
    .benchmark = &kernel_benchmark,
    .measures = true,
    .run = run_kernel,
};
