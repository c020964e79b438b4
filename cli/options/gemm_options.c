#include "cli/options/gemm_options.h"

#include "base/alloc.h"
#include "gemm/benchmark.h"
#include "gemm/engines/engine.h"
#include "input/shapes.h"

#include <stdlib.h>
#include <string.h>

#define DIMENSION AXIS_COUNT, .many = true, .max = GEMM_MAX_DIMENSION, .value = "N"

const axis gemm_options[] = {
    {"size", 0, DIMENSION, .help = "M, N and K at once"},
    {"m", 'm', DIMENSION, .help = "rows of A and C"},
    {"n", 'n', DIMENSION, .help = "columns of B and C"},
    {"k", 'k', DIMENSION, .help = "columns of A and rows of B"},
    {"shapes", 0, AXIS_TEXT, .value = "FILE",
     .help = "a table with the columns m, n, k and, if wanted, name"},
    {"dtype", 0, AXIS_DTYPE, .many = true, .value = "TYPE", .help = "of A and B"},
    {"layout", 0, AXIS_CHOICE, .many = true, .choices = GEMM_LAYOUT_NAMES, .value = "LAYOUT",
     .help = "A and B as they are or transposed (nn, but nt for fp8 and i8 on a GPU)"},
    {"init", 0, AXIS_CHOICE, .many = true, .choices = GEMM_INIT_NAMES, .fallback = "uniform",
     .value = "KIND", .help = "the inputs' values"},
    {"engine", 0, AXIS_CHOICE, .many = true, .choices = ENGINE_NAMES, .value = "ENGINE",
     .help = "what multiplies, if not the best for the device and type"},
    {"blas", 0, AXIS_TEXT, .value = "LIBRARY",
     .help = "a CBLAS library to measure in place of OpenBLAS"},
    {"fast-accum", 0, AXIS_CHOICE, .many = true, .choices = "off,on", .fallback = "off,on",
     .value = "MODE", .help = "fast accumulation, for fp8 on a GPU"},
    {0},
};

static const char *const dimensions[] = {"m", "n", "k"};

static void add_axis(json_t *axes, const options *given, const char *name) {
    if (options_list(given, name))
        props_set(axes, name, json_incref(options_list(given, name)));
}

/* The values of every option that multiplies, by name. A shape is an object, or a size. */
static json_t *axes_of(const session *self, const char *dtypes) {
    json_t *axes = json_object(), *shapes = json_object_get(self->measuring.settings, KEY_SHAPES);
    if (shapes)
        props_set(axes, KEY_SHAPE, json_incref(shapes));
    static const char *const names[] = {"size",   "m",    "n",      "k",      "dtype",
                                        "layout", "init", "engine", "threads"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        add_axis(axes, self->options, names[i]);
        if (strcmp(names[i], "dtype") == 0 && dtypes && !options_given(self->options, "dtype")) {
            json_t *defaults = json_array();
            const axis row = {"dtype", 0, AXIS_DTYPE, .many = true};
            require_zero(axis_parse(&row, dtypes, defaults), "reading the default types");
            props_set(axes, KEY_DTYPE, defaults);
        }
    }
    return axes;
}

static status check_blas_is_used(const options *given) {
    const json_t *engines = options_list(given, "engine");
    bool used = !engines || !options_given(given, "blas");
    for (size_t i = 0; i < json_array_size(engines); i++)
        used = used || strcmp(json_string_value(json_array_get(engines, i)), "blas") == 0;
    return used
               ? STATUS_OK
               : fail(STATUS_USAGE, "--blas would not be measured, since --engine leaves out blas");
}

status gemm_options_check(session *self) {
    const options *given = self->options;
    status outcome = options_exclusive(given, "size", "shapes");
    if (outcome == STATUS_OK)
        outcome = check_blas_is_used(given);
    for (size_t i = 0; i < COUNT_OF(dimensions) && outcome == STATUS_OK; i++) {
        outcome = options_exclusive(given, "size", dimensions[i]);
        if (outcome == STATUS_OK)
            outcome = options_exclusive(given, "shapes", dimensions[i]);
    }
    json_t *shapes = NULL, *combinations = NULL;
    if (outcome == STATUS_OK && options_given(given, "shapes"))
        outcome = shapes_read(options_text(given, "shapes"), GEMM_MAX_DIMENSION, &shapes);
    if (outcome != STATUS_OK)
        return outcome;
    if (shapes)
        props_set(self->measuring.settings, KEY_SHAPES, shapes);
    if (options_given(given, "blas"))
        props_set(self->measuring.settings, SETTING_BLAS,
                  json_string_nocheck(options_text(given, "blas")));
    json_t *axes = axes_of(self, NULL);
    outcome = axes_expand(axes, &combinations);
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

static status combinations_for(const session *self, const gemm_defaults *defaults, vendor_id owner,
                               json_t *list) {
    bool on_cpu = owner == VENDOR_CPU;
    json_t *axes = axes_of(self, on_cpu ? defaults->cpu_dtypes : defaults->gpu_dtypes), *all = NULL;
    keep_engines_for(axes, owner);
    if (!on_cpu)
        props_set(axes, KEY_THREADS, json_array());
    status outcome = axes_expand(axes, &all);
    const json_t *modes = options_list(self->options, "fast-accum");
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *chosen = json_array_get(all, i);
        resolve_shape(chosen, on_cpu ? defaults->cpu_shape : defaults->gpu_shape);
        if (on_cpu || !props_is(chosen, KEY_DTYPE, "fp8")) {
            list_add(list, json_incref(chosen));
            continue;
        }
        for (size_t mode = 0; mode < (modes ? json_array_size(modes) : 2); mode++) {
            json_t *variant = json_copy(chosen);
            props_set_bool(variant, KEY_FAST_ACCUM,
                           modes ? !strcmp(json_string_value(json_array_get(modes, mode)), "on")
                                 : mode);
            list_add(list, variant);
        }
    }
    json_decref(all);
    json_decref(axes);
    return outcome;
}

static bench_case *add_case(const session *self, const benchmark *kind, device *target,
                            const json_t *chosen, plan *cases) {
    json_t *params = gemm_params(target, chosen), *settings = json_copy(self->measuring.settings);
    if (props_text(chosen, KEY_ENGINE))
        props_set_text(settings, SETTING_ENGINE, props_text(chosen, KEY_ENGINE));
    bench_case *added = plan_add(cases, kind, target, params, settings);
    added->origin = options_given(self->options, "dtype") ? CASE_ASKED : CASE_DEFAULT;
    json_decref(settings);
    json_decref(params);
    return added;
}

status gemm_options_plan(session *self, const benchmark *kind, const gemm_defaults *defaults,
                         const device_list *devices, gemm_grouping grouping, plan *cases) {
    json_t *lists[VENDOR_COUNT] = {0}; /* the combinations for each vendor that is selected */
    status outcome = STATUS_OK;
    for (size_t i = 0; i < devices->count && outcome == STATUS_OK; i++) {
        vendor_id owner = devices->items[i]->vendor;
        if (lists[owner])
            continue;
        lists[owner] = json_array();
        outcome = combinations_for(self, defaults, owner, lists[owner]);
    }
    if (outcome == STATUS_OK && options_given(self->options, "blas") &&
        !json_array_size(lists[VENDOR_CPU]))
        outcome = fail(STATUS_USAGE, "--blas measures the CPU, which is not selected; add -b cpu");
    for (size_t index = 0; outcome == STATUS_OK; index++) {
        size_t first = cases->count;
        for (size_t i = 0; i < devices->count && cases->count <= MAX_CASES; i++) {
            device *target = devices->items[i];
            const json_t *chosen = json_array_get(lists[target->vendor], index);
            if (!chosen)
                continue;
            add_case(self, kind, target, chosen, cases);
            if (grouping == GEMM_TOGETHER ||
                (grouping == GEMM_GPUS_TOGETHER && target->kind != DEVICE_CPU))
                plan_join(cases, first);
        }
        if (cases->count == first)
            break;
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        json_decref(lists[i]);
    return outcome;
}
