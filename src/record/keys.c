#include "record/keys.h"

#include "base/alloc.h"

#include <string.h>

#define KEY_ROW(constant, name, unit) {constant, unit},
static const struct {
    const char *name, *unit;
} keys[] = {DEVICE_KEYS(KEY_ROW) SENSOR_KEYS(KEY_ROW) HEALTH_KEYS(KEY_ROW) PARAMETER_KEYS(KEY_ROW)
                RESULT_KEYS(KEY_ROW) FIGURE_KEYS(KEY_ROW) RUN_KEYS(KEY_ROW) DEMAND_KEYS(KEY_ROW)
                    PRODUCT_KEYS(KEY_ROW) TREND_KEYS(KEY_ROW)};

const char *key_unit(const char *key) {
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (*keys[i].unit && strcmp(keys[i].name, key) == 0)
            return keys[i].unit;
    return "";
}

const char *key_with_unit(const char *benchmark, const char *parameter) {
    bool counts_bytes =
        strcmp(benchmark, BENCHMARK_REMOTE) == 0 && strcmp(parameter, KEY_BLOCK_SIZE) == 0;
    return counts_bytes ? KEY_BLOCK_SIZE_BYTES : parameter;
}

bool key_is_among(const char *key, const char *const *list) {
    while (*list && strcmp(*list, key) != 0)
        list++;
    return *list != NULL;
}
