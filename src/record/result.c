#include "record/result.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A rate may pass the peak by this factor before it is doubted. This threshold and the next are not
 * in judge/thresholds.h, because measuring needs them too, and that layer lies below the judges. */
#define PEAK_MARGIN 1.05
/* A GeForce runs well above the clock that its peak is computed from: an RTX 5090 has been measured
 * at 121% of its peak (github.com/xzwgit/gpu-flops-bench). */
#define CONSUMER_BOOST 1.21

result *result_create(const char *benchmark, const char *device_id, const json_t *params) {
    result *self = xmalloc(sizeof *self);
    *self = (result){
        .benchmark = xstrdup(benchmark),
        .device = xstrdup(device_id),
        .params = params ? json_deep_copy(params) : json_object(),
        .status = RESULT_ERROR,
        .warnings = json_array(),
        .labels = json_array(),
        .work = NAN,
        .setup_seconds = NAN,
        .seconds = {NAN, NAN, NAN, NAN, NAN, NAN, NAN},
        .rate = {NAN, NAN, NAN},
        .peak = NAN,
        .metrics = json_object(),
        .tables = json_object(),
        .series = json_object(),
        .sensors = json_object(),
        .details = json_object(),
    };
    return self;
}

result *result_copy(const result *self) {
    result *copy = xmalloc(sizeof *copy);
    *copy = *self;
    copy->benchmark = xstrdup(self->benchmark);
    copy->device = xstrdup(self->device);
    copy->engine = xstrdup(self->engine);
    copy->library = xstrdup(self->library);
    copy->reason = xstrdup(self->reason);
    copy->work_counts = xstrdup(self->work_counts);
    copy->unit = xstrdup(self->unit);
    copy->params = json_deep_copy(self->params);
    copy->warnings = json_deep_copy(self->warnings);
    copy->labels = json_deep_copy(self->labels);
    copy->metrics = json_deep_copy(self->metrics);
    copy->tables = json_deep_copy(self->tables);
    copy->series = json_deep_copy(self->series);
    copy->sensors = json_deep_copy(self->sensors);
    copy->details = json_deep_copy(self->details);
    return copy;
}

void result_destroy(result *self) {
    if (!self)
        return;
    free(self->benchmark);
    free(self->device);
    free(self->engine);
    free(self->library);
    free(self->reason);
    free(self->work_counts);
    free(self->unit);
    json_decref(self->params);
    json_decref(self->warnings);
    json_decref(self->labels);
    json_decref(self->metrics);
    json_decref(self->tables);
    json_decref(self->series);
    json_decref(self->sensors);
    json_decref(self->details);
    free(self);
}

PRINTF_LIKE(2, 0) static void add_line(json_t *list, const char *format, va_list arguments) {
    char *line = xformat_list(format, arguments);
    list_add_once(list, line);
    free(line);
}

void result_warn(result *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_line(self->warnings, format, arguments);
    va_end(arguments);
}

void result_label(result *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_line(self->labels, format, arguments);
    va_end(arguments);
}

void result_adopt_notes(result *self, const result *notes) {
    require_zero(json_array_extend(self->labels, notes->labels) ||
                     json_array_extend(self->warnings, notes->warnings) ||
                     json_object_update(self->details, notes->details),
                 "copying a result's notes");
}

void result_set_metric(result *self, const char *name, double value, const char *unit) {
    json_t *metric = json_object();
    props_set_real(metric, KEY_VALUE, value);
    props_set_text(metric, KEY_UNIT, unit);
    props_set(self->metrics, name, metric);
}

double result_metric(const result *self, const char *name) {
    return props_real(json_object_get(self->metrics, name), KEY_VALUE);
}

void result_reject(result *self, result_status outcome, const char *reason) {
    self->status = outcome;
    self->verified = false;
    xreplace(&self->reason, reason);
    self->rate.median = self->rate.best = self->rate.worst = self->peak = NAN;
    require_zero(json_object_clear(self->metrics), "json_object_clear");
}

bool result_has_rate(const result *self) {
    return self->status == RESULT_OK && self->rate.median > 0;
}

bool result_is_speed_test(const result *self) {
    return strcmp(self->benchmark, BENCHMARK_MEMTEST) != 0 &&
           !props_bool(self->details, KEY_BESIDE_NATIVE);
}

bool result_is_unjudged(const result *self) {
    return result_is_speed_test(self) &&
           (props_bool(self->details, KEY_UNJUDGED) ||
            json_object_size(json_object_get(self->details, KEY_JUDGED)) == 0);
}

double result_speed(const result *self) {
    double multiplying = result_metric(self, KEY_MULTIPLYING);
    return multiplying > 0 && self->rate.median > 0 ? multiplying : self->rate.median;
}

bool result_is_on(const result *self, const char *device_id) {
    return device_id && self->device && strcmp(self->device, device_id) == 0;
}

const char *result_status_name(result_status outcome) {
    static const char *const names[] = {"ok", "skipped", "error", "wrong"};
    return names[outcome];
}

double result_rate(double work, double seconds) {
    return seconds > 0 ? work / seconds * 1e-9 : NAN;
}

bool result_exceeds_peak(const result *self, const gpu_spec *gpu) {
    double boost = 1;
    if (gpu && self->unit && strcmp(self->unit, UNIT_GFLOPS) == 0)
        boost = fmax(gpu->model && gpu->model->is_consumer ? CONSUMER_BOOST : 1,
                     props_real(self->sensors, KEY_CLOCK_MHZ) / gpu->clock_mhz);
    return result_speed(self) > self->peak * boost * PEAK_MARGIN;
}

double result_noise_percent(const result *self) {
    return 50 * (self->seconds.high - self->seconds.low) / self->seconds.median;
}
