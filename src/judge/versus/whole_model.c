#include "judge/versus/whole_model.h"

#include "base/alloc.h"

#include <math.h>

/* Returns a new object with the row's parameters, which its products have too. */
static json_t *shared_params(const json_t *row) {
    static const char *const others[] = {KEY_FILE,
                                         KEY_MODEL,
                                         KEY_WEIGHTS,
                                         KEY_TOKENS,
                                         KEY_DEVICE,
                                         KEY_ENGINE,
                                         KEY_SECONDS,
                                         KEY_GFLOPS,
                                         KEY_STATUS,
                                         KEY_REASON,
                                         KEY_LABELS,
                                         KEY_WARNINGS,
                                         KEY_TOKENS_PER_SECOND,
                                         NULL};
    json_t *params = json_object(), *value;
    const char *key;
    json_object_foreach ((json_t *)row, key, value)
        if (!key_is_among(key, others) && !json_is_null(value))
            props_set(params, key, json_deep_copy(value));
    return params;
}

/* An expert's product has only a share of the tokens, so this does not find it. */
static bool is_part(const result *product, const json_t *row, json_t *params) {
    bool same = result_is_on(product, props_text(row, KEY_DEVICE)) &&
                props_real(product->params, KEY_M) == props_real(row, KEY_TOKENS);
    const char *key;
    json_t *value;
    json_object_foreach (params, key, value)
        same = same && json_equal(value, json_object_get(product->params, key));
    return same;
}

static double layers_of(const run *record, const result *product) {
    const json_t *projections = json_object_get(record->tables, KEY_PROJECTIONS);
    double layers = 0;
    for (size_t i = 0; i < json_array_size(projections); i++) {
        const json_t *each = json_array_get(projections, i);
        if (props_real(each, KEY_N) == props_real(product->params, KEY_N) &&
            props_real(each, KEY_K) == props_real(product->params, KEY_K))
            layers += props_real(each, KEY_LAYERS);
    }
    return fmax(layers, 1);
}

/* A total has no noise, power or regime of its own, so it gets those of its products, weighted by
 * their share of the time. Returns false if one of them has no rate. */
static bool add_up_parts(const run *record, const json_t *row, result *total) {
    double seconds = 0, noise = 0, sustained = 0, joules = 0, seconds_with_power = 0;
    for (size_t i = 0; i < record->result_count; i++) {
        const result *product = record->results[i];
        if (!is_part(product, row, total->params))
            continue;
        if (!result_has_rate(product))
            return false;
        double own = product->seconds.median * layers_of(record, product);
        double power = props_real(product->sensors, KEY_POWER_W);
        seconds += own;
        noise += own * result_noise_percent(product) / 100;
        sustained += props_is(product->params, KEY_REGIME, "sustained") ? own : 0;
        joules += power > 0 ? own * power : 0;
        seconds_with_power += power > 0 ? own : 0;
        if (props_bool(product->details, KEY_IN_CACHE))
            props_set_bool(total->details, KEY_IN_CACHE, true);
    }
    total->seconds.median = props_real(row, KEY_SECONDS);
    total->seconds.low = total->seconds.median * (1 - noise / seconds);
    total->seconds.high = total->seconds.median * (1 + noise / seconds);
    props_set_text(total->params, KEY_REGIME, sustained > seconds / 2 ? "sustained" : "burst");
    if (seconds_with_power > seconds / 2)
        props_set_real(total->sensors, KEY_POWER_W, joules / seconds_with_power);
    return true;
}

/* Returns a new text such as "llama 8.03B". The file's path is no name, since it differs by host.
 */
static json_t *name_of(const json_t *row) {
    const char *type = props_text(row, KEY_MODEL);
    double millions = props_real(row, KEY_WEIGHTS) / 1e6;
    if (!type || !(millions > 0))
        return value_text(type);
    return millions < 999.5 ? json_sprintf("%s %.3gM", type, millions)
                            : json_sprintf("%s %.4gB", type, round(millions / 10) / 100);
}

result *whole_model_result(const run *record, const json_t *row) {
    static const char *const identity[] = {KEY_MODEL, KEY_WEIGHTS, KEY_TOKENS};
    json_t *params = shared_params(row);
    result *total = result_create(BENCHMARK_MODEL, props_text(row, KEY_DEVICE), params);
    json_decref(params);
    total->rate.median = props_real(row, KEY_TOKENS_PER_SECOND);
    if (!props_is(row, KEY_STATUS, result_status_name(RESULT_OK)) || !(total->rate.median > 0) ||
        !add_up_parts(record, row, total)) {
        result_destroy(total);
        return NULL;
    }
    total->status = RESULT_OK;
    total->engine = xstrdup(props_text(row, KEY_ENGINE));
    total->unit = xstrdup(key_unit(KEY_TOKENS_PER_SECOND));
    for (size_t i = 0; i < COUNT_OF(identity); i++)
        if (json_object_get(row, identity[i]))
            props_set(total->params, identity[i],
                      json_deep_copy(json_object_get(row, identity[i])));
    props_set(total->params, KEY_NAME, name_of(row));
    return total;
}
