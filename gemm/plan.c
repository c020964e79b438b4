#include "gemm/plan.h"

#include "base/alloc.h"
#include "base/text.h"
#include "gemm/benchmark.h"
#include "gemm/engines/engine.h"
#include "gemm/yardstick.h"
#include "input/shapes.h"
#include "input/table.h"
#include "judge/node/algorithm.h"
#include "measure/axis.h"

#include <stdlib.h>
#include <string.h>

static const char *const dimensions[] = {KEY_M, KEY_N, KEY_K};

/* A new object of every axis, in the order in which they vary, the last one fastest. The types are
 * `default_dtypes` if the user named none; it may be NULL. */
static json_t *axes_of(const measure_context *context, const gemm_products *asked,
                       const char *default_dtypes) {
    static const char *const order[] = {KEY_SHAPE, KEY_SIZE,   KEY_M,       KEY_N,
                                        KEY_K,     KEY_BATCH,  KEY_DTYPE,   KEY_LAYOUT,
                                        KEY_INIT,  KEY_ENGINE, KEY_THREADS, NULL};
    json_t *all = json_copy((json_t *)asked->axes);
    json_t *shapes = json_object_get(context->settings, KEY_SHAPES);
    if (shapes)
        props_set(all, KEY_SHAPE, json_incref(shapes));
    if (context->threads)
        props_set(all, KEY_THREADS, json_incref(context->threads));
    if (default_dtypes && !json_object_get(all, KEY_DTYPE)) {
        json_t *dtypes = json_array();
        const axis row = {KEY_DTYPE, 0, AXIS_DTYPE, .many = true};
        require_zero(axis_parse(&row, default_dtypes, dtypes), "reading the default types");
        props_set(all, KEY_DTYPE, dtypes);
    }
    json_t *axes = axes_pick(all, order);
    json_decref(all);
    return axes;
}

static status read_shapes(measure_context *context, const gemm_products *asked) {
    json_t *shapes = NULL, *notes = json_array();
    char *text = NULL;
    status outcome = table_read_text(asked->shapes_path, &text);
    if (outcome == STATUS_OK)
        outcome =
            shapes_parse(asked->shapes_path, text, asked->axes, GEMM_MAX_DIMENSION, &shapes, notes);
    if (outcome == STATUS_OK)
        props_set(context->settings, KEY_SHAPES, shapes);
    for (size_t i = 0; i < json_array_size(notes) && !asked->is_quiet; i++)
        context->observer.notify("%s: %s", asked->shapes_path,
                                 json_string_value(json_array_get(notes, i)));
    json_decref(notes);
    free(text);
    return outcome;
}

status gemm_prepare(measure_context *context, const gemm_products *asked) {
    if (asked->shapes_path && read_shapes(context, asked) != STATUS_OK)
        return STATUS_USAGE;
    if (asked->blas) /* a path need not be UTF-8 */
        props_set(context->settings, SETTING_BLAS, json_string_nocheck(asked->blas));
    json_t *axes = axes_of(context, asked, NULL), *combinations = NULL;
    status outcome = axes_expand(axes, &combinations);
    json_decref(combinations);
    json_decref(axes);
    return outcome;
}

/* Leaves out engines that are for another vendor's devices, unless none would be left: that is an
 * error, which the case reports. */
static void keep_engines_for(json_t *axes, vendor_id owner) {
    json_t *asked = json_object_get(axes, KEY_ENGINE), *fitting = json_array();
    for (size_t i = 0; i < json_array_size(asked); i++)
        if (engine_named(json_string_value(json_array_get(asked, i)), owner))
            list_add(fitting, json_incref(json_array_get(asked, i)));
    if (json_array_size(fitting))
        props_set(axes, KEY_ENGINE, json_incref(fitting));
    json_decref(fitting);
}

static void resolve_shape(json_t *chosen, const int64_t fallback[3]) {
    json_t *shape = json_object_get(chosen, KEY_SHAPE);
    if (shape)
        require_zero(json_object_update(chosen, shape), "json_object_update");
    for (size_t i = 0; i < COUNT_OF(dimensions); i++)
        props_set_int(chosen, dimensions[i],
                      props_int(chosen, dimensions[i], props_int(chosen, KEY_SIZE, fallback[i])));
}

/* Appends a copy of `chosen` for each mode of fast accumulation, or for both if `modes` is NULL. */
static void add_accumulation_modes(json_t *chosen, const json_t *modes, json_t *list) {
    for (size_t i = 0; i < (modes ? json_array_size(modes) : 2); i++) {
        bool fast = modes ? strcmp(json_string_value(json_array_get(modes, i)), "on") == 0 : i == 1;
        json_t *variant = json_copy(chosen);
        props_set_bool(variant, KEY_FAST_ACCUM, fast);
        list_add(list, variant);
    }
}

static bool has_type_of_its_row(const json_t *chosen) {
    return json_object_get(json_object_get(chosen, KEY_SHAPE), KEY_DTYPE) != NULL;
}

static status combinations_for(const measure_context *context, const gemm_products *asked,
                               const gemm_defaults *defaults, vendor_id owner, json_t *list) {
    bool on_cpu = owner == VENDOR_CPU;
    json_t *axes = axes_of(context, asked, on_cpu ? defaults->cpu_dtypes : defaults->gpu_dtypes);
    keep_engines_for(axes, owner);
    if (!on_cpu)
        props_set(axes, KEY_THREADS, json_array());
    json_t *all = NULL;
    status outcome = axes_expand(axes, &all);
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *chosen = json_array_get(all, i);
        /* A row's own type takes the place of all the default ones, so the row is measured once. */
        if (has_type_of_its_row(chosen) &&
            !json_equal(json_object_get(chosen, KEY_DTYPE),
                        json_array_get(json_object_get(axes, KEY_DTYPE), 0)))
            continue;
        int64_t side =
            text_find("f32,f64", props_text(chosen, KEY_DTYPE)) >= 0 ? defaults->gpu_wide_size : 0;
        resolve_shape(chosen, on_cpu ? defaults->cpu_shape
                              : side ? (int64_t[]){side, side, side}
                                     : defaults->gpu_shape);
        if (!on_cpu && props_is(chosen, KEY_DTYPE, "fp8"))
            add_accumulation_modes(chosen, json_object_get(asked->axes, OPTION_FAST_ACCUM), list);
        else
            list_add(list, json_incref(chosen));
    }
    json_decref(all);
    json_decref(axes);
    return outcome;
}

typedef struct planner {
    const measure_context *context;
    const benchmark *kind;
    case_origin origin;
    json_t *combinations[VENDOR_COUNT]; /* a list for each vendor that is selected */
    plan *cases;
} planner;

/* Adds the device's combination number `index`, if it has that many. */
static void add_case(const planner *self, device *target, size_t index) {
    const json_t *chosen = json_array_get(self->combinations[target->vendor], index);
    if (!chosen || self->cases->count > MAX_CASES)
        return;
    json_t *params = gemm_params(target, chosen), *settings = json_copy(self->context->settings);
    if (props_text(chosen, KEY_ENGINE))
        props_set_text(settings, SETTING_ENGINE, props_text(chosen, KEY_ENGINE));
    plan_add(self->cases, self->kind, target, params, settings)->origin =
        has_type_of_its_row(chosen) ? CASE_ASKED : self->origin;
    json_decref(settings);
    json_decref(params);
}

/* Adds combination number `index` on every device, and returns false if no device has one. */
static bool add_combination(const planner *self, const device_list *devices, bool cpu_alone,
                            size_t index) {
    size_t first = self->cases->count;
    device *lone_cpu = NULL;
    for (size_t i = 0; i < devices->count; i++)
        if (cpu_alone && devices->items[i]->kind == DEVICE_CPU)
            lone_cpu = devices->items[i];
        else
            add_case(self, devices->items[i], index);
    if (measure_together(self->context, true))
        plan_join(self->cases, first);
    if (lone_cpu)
        add_case(self, lone_cpu, index);
    return self->cases->count > first;
}

status gemm_plan(const measure_context *context, const gemm_products *asked, const benchmark *kind,
                 const gemm_defaults *defaults, const device_list *devices, plan *cases) {
    planner self = {
        .context = context,
        .kind = kind,
        .origin = json_object_get(asked->axes, KEY_DTYPE) ? CASE_ASKED : CASE_DEFAULT,
        .cases = cases,
    };
    status outcome = STATUS_OK;
    for (size_t i = 0; i < devices->count && outcome == STATUS_OK; i++) {
        vendor_id owner = devices->items[i]->vendor;
        if (self.combinations[owner])
            continue;
        self.combinations[owner] = json_array();
        outcome = combinations_for(context, asked, defaults, owner, self.combinations[owner]);
    }
    if (outcome == STATUS_OK && asked->blas && !json_array_size(self.combinations[VENDOR_CPU]))
        outcome = fail(STATUS_USAGE, "--blas measures the CPU, which is not selected; add -b cpu");
    size_t index = 0;
    while (outcome == STATUS_OK && add_combination(&self, devices, defaults->cpu_alone, index))
        index++;
    for (size_t i = 0; i < COUNT_OF(self.combinations); i++)
        json_decref(self.combinations[i]);
    return outcome;
}

status gemm_measure_plan(measure_context *context, const plan *cases) {
    run *record = context->record;
    size_t earlier = record->result_count;
    status outcome = measure_plan(context, cases);
    if (record->result_count > earlier)
        algorithm_judge(record, record->results + earlier, record->result_count - earlier);
    yardstick_apply(record);
    return outcome;
}
