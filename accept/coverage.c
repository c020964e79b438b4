#include "accept/coverage.h"

#include "device/vendor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Only results that ended without a fault count. */
typedef struct coverage {
    int64_t products, copies, pulses;
    double memory_percent;
    json_t *types;
    json_t *last_only; /* the cases of which only the last output was verified */
} coverage;

static void coverage_add(coverage *self, const result *measured) {
    if (strcmp(measured->benchmark, BENCHMARK_MEMTEST) == 0) {
        self->memory_percent = fmax(self->memory_percent, result_metric(measured, KEY_COVERED));
        return;
    }
    int64_t checked = props_int(measured->details, KEY_OUTPUTS_CHECKED, 0);
    if (checked == 0) {
        list_add_once(self->last_only, measured->benchmark);
    } else if (props_text(measured->params, KEY_DTYPE)) {
        self->products += checked;
        list_add_once(self->types, props_text(measured->params, KEY_DTYPE));
    } else if (strcmp(measured->benchmark, BENCHMARK_COLLECTIVE) != 0) {
        self->copies += checked;
    }
    self->pulses += props_int(measured->details, KEY_PULSES, 0);
}

static void set_list(json_t *row, const char *column, json_t *list) {
    char *joined = list_join(list, " ");
    props_set_text(row, column, joined);
    free(joined);
    json_decref(list);
}

/* A result that names no single device is of all the GPUs together. */
static bool is_about(const run *record, const result *measured, const char *id) {
    return run_device(record, measured->device) ? result_is_on(measured, id) : vendor_is_gpu_id(id);
}

static json_t *describe_device(const run *record, const char *id) {
    coverage self = {.memory_percent = 0, .types = json_array(), .last_only = json_array()};
    for (size_t i = 0; i < record->result_count; i++)
        if (is_about(record, record->results[i], id) && record->results[i]->status == RESULT_OK)
            coverage_add(&self, record->results[i]);
    json_t *row = json_object();
    props_set_text(row, KEY_DEVICE, id);
    props_set_int(row, "products_verified", self.products);
    set_list(row, "types", self.types);
    props_set_int(row, "copies_verified", self.copies);
    props_set_real(row, "memory_tested_percent", self.memory_percent);
    props_set_int(row, KEY_PULSES, self.pulses);
    set_list(row, "last_output_only", self.last_only);
    return row;
}

void coverage_note(run *record) {
    json_t *ids = json_array(), *rows = json_array();
    for (size_t i = 0; i < record->result_count; i++)
        if (run_device(record, record->results[i]->device))
            list_add_once(ids, record->results[i]->device);
    for (size_t i = 0; i < json_array_size(ids); i++)
        list_add(rows, describe_device(record, json_string_value(json_array_get(ids, i))));
    props_set(record->tables, "coverage", rows);
    json_decref(ids);
}
