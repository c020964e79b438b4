#include "transfer/kernel/request.h"

#include "measure/axis.h"
#include "measure/measure.h"
#include "transfer/copy/plan.h"
#include "transfer/kernel/kernel.h"

#include <string.h>

static void add_axis(json_t *axes, const char *param, json_t *values) {
    if (values)
        props_set(axes, param, json_incref(values));
}

/* Lists the parameters of one method's cases on one kind of device. */
static status expand(measure_context *context, const kernel_request *asked, json_t *method,
                     bool on_cpu, json_t **combinations) {
    bool stride = strcmp(json_string_value(method), "stride") == 0;
    json_t *axes = json_pack("{s:[O]}", KEY_METHOD, method);
    add_axis(axes, KEY_SIZE_BYTES, asked->sizes);
    if (stride) {
        add_axis(axes, KEY_TYPE, asked->types);
        add_axis(axes, KEY_OUT_TYPE, asked->out_types);
    }
    if (stride && !on_cpu) {
        add_axis(axes, KEY_BLOCK_SIZE, asked->block_sizes);
        add_axis(axes, KEY_NUM_BLOCKS, asked->block_counts);
    }
    if (on_cpu)
        add_axis(axes, KEY_THREADS, measure_threads(context));
    add_axis(axes, KEY_MODE, asked->modes);
    status outcome = axes_expand(axes, combinations);
    json_decref(axes);
    return outcome;
}

/* Adds one method's cases for the CPU or for the GPUs. The two have different axes, so they are
 * never measured at once. */
static status plan_method(measure_context *context, const kernel_request *asked, json_t *method,
                          bool on_cpu, plan *cases) {
    json_t *combinations = NULL;
    status outcome = expand(context, asked, method, on_cpu, &combinations);
    for (size_t i = 0; i < json_array_size(combinations) && cases->count <= MAX_CASES; i++) {
        size_t first = cases->count;
        for (size_t j = 0; j < context->devices.count; j++)
            if ((context->devices.items[j]->kind == DEVICE_CPU) == on_cpu)
                kernel_plan_add(cases, context->devices.items[j], json_array_get(combinations, i),
                                context->settings);
        if (measure_together(context, false) && cases->count > first + 1)
            copy_plan_join(cases, first);
    }
    json_decref(combinations);
    return outcome;
}

status kernel_measure(measure_context *context, const kernel_request *asked) {
    status outcome = measure_select_devices(context);
    if (outcome != STATUS_OK)
        return outcome;
    bool cpu_only = context->devices.count == 1 && context->devices.items[0]->kind == DEVICE_CPU;
    if (cpu_only && asked->chose_launch)
        context->observer.notify(
            "warning: --block-size and --num-blocks are for GPUs; on the CPU, use --threads");
    plan cases = {0};
    /* The CPU's cases come first, and then those of the GPUs if any is selected. */
    for (int on_cpu = 1; on_cpu >= (int)cpu_only; on_cpu--)
        for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(asked->methods); i++)
            outcome =
                plan_method(context, asked, json_array_get(asked->methods, i), on_cpu, &cases);
    if (outcome == STATUS_OK)
        outcome = measure_plan(context, &cases);
    plan_clear(&cases);
    return outcome;
}
