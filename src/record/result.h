/* A result is what one case measured. Benchmarks fill it, writers and judges read it, and a saved
 * file loads back into it. An unknown number is NaN, and an unknown text is NULL. A result owns
 * everything that it points to. */
#pragma once

#include "base/props.h"
#include "base/units.h"
#include "device/models.h"
#include "record/keys.h"

typedef enum result_status { RESULT_OK, RESULT_SKIPPED, RESULT_ERROR, RESULT_WRONG } result_status;
#define RESULT_STATUS_NAMES "ok,skipped,error,wrong"

typedef struct result {
    char *benchmark;
    char *device; /* the device's id */
    /* This object is flat. Results are compared only if their parameters are equal, so nothing
     * measured goes here. */
    json_t *params;
    char *engine;
    char *library;
    result_status status;
    char *reason; /* why the status is not ok */
    bool verified;
    json_t *warnings; /* Each line is something to act on, with its remedy. */
    /* Each label says in a few words what was measured: "widened to f32", "fits in cache". */
    json_t *labels;

    double work;        /* operations or bytes of one iteration */
    char *work_counts;  /* what `work` counts: "2*M*N*K", "bytes once", "bytes read plus written" */
    int64_t iterations; /* Only the timed iterations count. */
    int64_t samples;    /* A sample is one timed batch of iterations. */
    double setup_seconds;
    struct {
        double median, mean, min, max, p99;
        double low, high; /* the median's 95% confidence interval */
    } seconds;            /* of one iteration */
    char *unit;           /* NULL for a benchmark with no rate */
    struct {
        double median, best, worst;
    } rate; /* NaN unless the status is ok */
    double peak;

    json_t *metrics; /* name: {"value", "unit"}; further figures, shown beside the rate */
    json_t *tables;  /* name: [flat rows]; shown below the result, such as one row a rank */
    json_t *series;  /* name: {"unit", "values"}, all as long as the one named "time" */
    json_t *sensors; /* the summary of sensors_of_timed_span */
    json_t *details; /* Only the JSON format shows these. */
} result;

/* Creates a result that is not measured yet, so its status is an error. Copies `params`. */
result *result_create(const char *benchmark, const char *device_id, const json_t *params);
result *result_copy(const result *self);
void result_destroy(result *self); /* NULL is allowed. */

void result_warn(result *self, const char *format, ...) PRINTF_LIKE(2, 3);
/* The warnings that a result's times vary start with these. */
#define WARNING_NOISY "noisy: the median is not known"
#define WARNING_UNSTEADY "the mean time is far from the median"
void result_label(result *self, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds the labels, the warnings and the details of `notes`. */
void result_adopt_notes(result *self, const result *notes);
/* `unit` is "s", "%", "GB/s", "MHz" and so on, or "" for a ratio or a count. */
void result_set_metric(result *self, const char *name, double value, const char *unit);
double result_metric(const result *self, const char *name);
/* Sets a status other than ok, and removes the rate, the peak and the metrics. */
void result_reject(result *self, result_status outcome, const char *reason);
/* Tells whether the result is ok and has a rate. */
bool result_has_rate(const result *self);
/* Tells whether the result's rate is to be judged. A memory test's is not, since it may time only
 * one pass, with no warm-up. Nor is that of a BLAS on the wrong kernel, if the native engine is
 * judged in its place. */
bool result_is_speed_test(const result *self);
/* Tells whether a run that judges speed had no reference for this rate, other than its siblings. */
bool result_is_unjudged(const result *self);
/* Returns the figure by which the device is judged. That is the rate, except in a burn, whose rate
 * also counts the time of its checks and pauses. A burn's speed is its metric `multiplying`. */
double result_speed(const result *self);
/* `device_id` may be NULL. */
bool result_is_on(const result *self, const char *device_id);
const char *result_status_name(result_status outcome);

/* Returns the work per second in units of 10^9. Every rate is computed here. */
double result_rate(double work, double seconds);
/* Tells whether the rate is more than the device can do, which puts its timer or its method in
 * doubt. `gpu` is NULL for a CPU. */
bool result_exceeds_peak(const result *self, const gpu_spec *gpu);
/* Returns half the width of the confidence interval, as a percentage of the median. */
double result_noise_percent(const result *self);
