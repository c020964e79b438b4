#include "transfer/kernel/kernel.h"
#include "cli/command.h"
#include "transfer/element.h"
#include "transfer/kernel/request.h"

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
    const kernel_request asked = {
        .methods = options_list(given, "method"),
        .modes = options_list(given, "mode"),
        .sizes = options_list(given, "bytes"),
        .types = options_list(given, "type"),
        .out_types = options_list(given, "out-type"),
        .block_sizes = options_list(given, "block-size"),
        .block_counts = options_list(given, "num-blocks"),
        .chose_launch = options_given(given, "block-size") || options_given(given, "num-blocks"),
    };
    status outcome = check_sizes(given);
    return outcome == STATUS_OK ? kernel_measure(&self->context, &asked) : outcome;
}

const command kernel_command = {
    .name = "kernel",
    .order = 50,
    .summary = "memory traffic of a copy kernel",
    .description =
        "Times a grid-stride copy kernel for each element type, and a tuned 16-byte one that finds "
        "the\nmemory's real bandwidth. On the CPU, threads take the place of the grid. Bytes read "
        "and bytes\nwritten both count, and the last output is checked in full.",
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
