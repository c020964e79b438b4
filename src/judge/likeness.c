#include "judge/likeness.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/vendor.h"
#include "judge/node/evidence.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const json_t *likeness_device(const run *record, const result *measured) {
    const json_t *entry = run_device(record, measured->device);
    if (entry || !measured->device || strcmp(measured->device, "gpu") != 0)
        return entry;
    for (size_t i = 0; i < json_array_size(record->devices); i++)
        if (props_is(json_array_get(record->devices, i), KEY_KIND, "gpu"))
            return json_array_get(record->devices, i);
    return NULL;
}

void likeness_name_ends_by_role(json_t *params, const char *device_id) {
    static const char *const ends[] = {KEY_SRC, KEY_DST};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const char *id = props_text(params, ends[i]);
        if (vendor_is_gpu_id(id))
            props_set_text(params, ends[i],
                           device_id && strcmp(id, device_id) == 0 ? "GPU" : "peer");
    }
}

bool likeness_pairs_differ(const run *record, const result *measured) {
    if (likeness_route(measured) != ROUTE_PEER)
        return false;
    const json_t *source = run_device(record, measured->device);
    const json_t *target = run_device(record, props_text(measured->params, KEY_DST));
    const gpu_model *known = model_of(props_text(source, KEY_NAME));
    return model_has_figures(known) &&
           (known->wiring != NVLINK_UNIFORM || (target && !evidence_same_model(source, target)));
}

bool likeness_pair_has_nvlinks(const run *record, const result *measured) {
    const json_t *source = run_device(record, measured->device);
    const gpu_model *known = evidence_spec(source).model;
    return likeness_route(measured) == ROUTE_PEER && known && known->wiring == NVLINK_UNIFORM &&
           !model_is_slice(props_text(source, KEY_NAME)) &&
           evidence_same_model(source, run_device(record, props_text(measured->params, KEY_DST)));
}

bool likeness_pair_may_be_slower(const run *record, const result *measured) {
    if (!likeness_pair_has_nvlinks(record, measured))
        return likeness_route(measured) == ROUTE_PEER;
    const json_t *source = run_device(record, measured->device);
    return evidence_count_alike(record, source) < (size_t)evidence_spec(source).model->board_gpus;
}

/* Returns a copy in which each number has one spelling. Tools that rewrite a file may turn 256 into
 * 256.0 or "256", and may add nulls. */
static json_t *plain_copy(json_t *value) {
    if (json_is_object(value)) {
        json_t *copy = json_object(), *member;
        const char *key;
        json_object_foreach (value, key, member)
            if (!json_is_null(member))
                props_set(copy, key, plain_copy(member));
        return copy;
    }
    if (json_is_array(value)) {
        json_t *copy = json_array();
        for (size_t i = 0; i < json_array_size(value); i++)
            list_add(copy, plain_copy(json_array_get(value, i)));
        return copy;
    }
    const char *text = json_string_value(value);
    char *end = NULL;
    double number = json_is_real(value)                     ? json_real_value(value)
                    : text && isdigit((unsigned char)*text) ? strtod(text, &end)
                                                            : NAN;
    if (!isfinite(number) || (end && *end))
        return json_copy(value);
    return fabs(number) < 0x1p53 && number == floor(number) ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

json_t *likeness_params(const run *record, const result *measured) {
    json_t *params = plain_copy(measured->params);
    props_set(params, KEY_NAME, json_null());
    /* A working set that overflows the cache has a size that follows from the host's cache. One
     * that does not has the size of its model. */
    if (json_object_get(params, KEY_WORKING_SET_BYTES) &&
        !props_bool(measured->details, KEY_IN_CACHE))
        props_set_text(params, KEY_WORKING_SET_BYTES, "beyond the cache");
    if (!likeness_pairs_differ(record, measured))
        likeness_name_ends_by_role(params, measured->device);
    return params;
}

/* Takes ownership of `parts`, a list that describes what the case ran on. */
static char *key_of(const run *record, const result *measured, json_t *parts) {
    list_add(parts, value_text(measured->benchmark));
    list_add(parts, value_text(measured->engine));
    if (props_bool(measured->details, KEY_OLD_BLAS_KERNEL))
        list_add(parts, value_text(measured->library));
    list_add(parts, value_text(measured->unit));
    list_add(parts, likeness_params(record, measured));
    char *key = json_dumps(parts, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(parts);
    require_zero(key == NULL, "json_dumps");
    return key;
}

char *likeness_key(const run *record, const result *measured) {
    const json_t *entry = likeness_device(record, measured);
    json_t *device = json_array();
    list_add(device, value_text(props_text(entry, KEY_NAME)));
    list_add(device,
             json_integer(vendor_is_gpu_id(measured->device) ? props_int(entry, KEY_UNITS, 0) : 0));
    list_add(device, value_text(props_text(measured->details, KEY_PATH)));
    return key_of(record, measured, device);
}

/* Returns a name's letters and digits in lower case, without the prefix that only newer drivers
 * give it. */
static char *bare_name(const char *name) {
    char *bare = text_lower_case(name ? name : ""), *end = bare;
    for (const char *at = bare; *at; at++)
        if (isalnum((unsigned char)*at) || (unsigned char)*at > 127)
            *end++ = *at;
    *end = '\0';
    if (strncmp(bare, "nvidia", strlen("nvidia")) == 0)
        memmove(bare, bare + strlen("nvidia"), strlen(bare) - strlen("nvidia") + 1);
    return bare;
}

char *likeness_model(const run *record, const result *measured) {
    const json_t *entry = likeness_device(record, measured);
    const char *name = props_text(entry, KEY_NAME);
    bool is_slice = props_bool(entry, KEY_MIG) || model_is_slice(name);
    const gpu_model *known = is_slice ? NULL : model_of(name);
    char *bare = bare_name(known && model_has_figures(known) ? known->title : name);
    if (!is_slice)
        return bare;
    char *slice = xformat("%s, %.0f SMs", bare, props_real(entry, KEY_UNITS));
    free(bare);
    return slice;
}

char *likeness_demand_key(const run *record, const result *measured) {
    json_t *device = json_array();
    char *model = likeness_model(record, measured);
    list_add(device, value_text(model));
    free(model);
    return key_of(record, measured, device);
}

route likeness_route(const result *measured) {
    const char *src = props_text(measured->params, KEY_SRC);
    const char *dst = props_text(measured->params, KEY_DST);
    if (strcmp(measured->benchmark, BENCHMARK_COPY) != 0 || !src || !dst)
        return ROUTE_NONE;
    if (vendor_is_gpu_id(src) != vendor_is_gpu_id(dst))
        return vendor_is_gpu_id(dst) ? ROUTE_H2D : ROUTE_D2H;
    return vendor_is_gpu_id(src) && strcmp(src, dst) != 0 ? ROUTE_PEER : ROUTE_LOCAL;
}

bool likeness_is_host_link(const result *measured) {
    return likeness_route(measured) == ROUTE_H2D || likeness_route(measured) == ROUTE_D2H;
}

bool likeness_is_collective(const result *measured) {
    return strcmp(measured->benchmark, BENCHMARK_COLLECTIVE) == 0;
}

bool likeness_is_all_reduce(const result *measured) {
    return likeness_is_collective(measured) && props_is(measured->params, KEY_OP, "allreduce");
}

char *likeness_title(const result *measured) {
    const json_t *params = measured->params;
    if (likeness_is_host_link(measured))
        return xstrdup(likeness_route(measured) == ROUTE_H2D ? "h2d copy" : "d2h copy");
    if (likeness_route(measured) == ROUTE_PEER)
        return xformat("copy to %s", props_text(params, KEY_DST));
    if (strcmp(measured->benchmark, BENCHMARK_KERNEL) == 0)
        return xstrdup("memory kernel");
    if (likeness_is_collective(measured) && props_text(params, KEY_OP))
        return xstrdup(likeness_is_all_reduce(measured) ? "all-reduce"
                                                        : props_text(params, KEY_OP));
    if (!props_text(params, KEY_DTYPE))
        return xstrdup(measured->benchmark);
    bool sustained = props_is(params, KEY_REGIME, "sustained") &&
                     strcmp(measured->benchmark, BENCHMARK_GEMM) == 0;
    return xformat("%s%s%s%s %s",
                   sustained                            ? "sustained "
                   : json_object_get(params, KEY_PULSE) ? "pulsed "
                                                        : "",
                   json_object_get(params, KEY_BATCH) ? "batched " : "",
                   props_bool(params, KEY_FAST_ACCUM) ? "fast " : "", props_text(params, KEY_DTYPE),
                   measured->benchmark);
}

char *likeness_group_title(const result *measured) {
    return likeness_route(measured) == ROUTE_PEER ? xstrdup("peer copy") : likeness_title(measured);
}
