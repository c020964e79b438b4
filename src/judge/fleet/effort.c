#include "judge/fleet/effort.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/fleet/fleet.h"
#include "judge/likeness.h"
#include "judge/node/speed.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The regime, the threads and the working set are kinds of effort, and the shape's name is no part
 * of the work. Nor does the size of a scan count, since it asks the same of a host among any number
 * of others, or the message of its all-reduce, which grows with them. */
static bool is_part_of_test(const result *measured, const char *key) {
    static const char *const others[] = {KEY_REGIME, KEY_THREADS, KEY_WORKING_SET_BYTES, KEY_NAME};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcmp(key, others[i]) == 0)
            return false;
    return strcmp(measured->benchmark, BENCHMARK_SCAN) != 0 ||
           !(strcmp(key, KEY_HOSTS) == 0 || strcmp(key, KEY_RANKS) == 0 ||
             (strcmp(key, KEY_SIZE_BYTES) == 0 && !json_object_get(measured->params, KEY_RAIL)));
}

static uint64_t test_of(const result *measured, bool names_peer) {
    uint64_t test = text_hash(likeness_route(measured), measured->benchmark);
    const char *key;
    json_t *value;
    json_object_foreach (measured->params, key, value) {
        const char *text = json_string_value(value);
        double number = json_number_value(value) + json_is_true(value);
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        if (is_part_of_test(measured, key) && (names_peer || strcmp(key, KEY_DST) != 0) &&
            !result_is_on(measured, text))
            test += text_hash(text_hash(text_hash(bits >> 32, key) + bits, key), text);
    }
    return test;
}

uint64_t effort_test_of(const result *measured) {
    return test_of(measured, true);
}

uint64_t effort_test_with_any_peer(const result *measured) {
    return test_of(measured, likeness_route(measured) != ROUTE_PEER);
}

static float amount(double number) {
    return (float)fmin(fmax(number, 0), 1e38);
}

/* A second attempt may be shorter than the first, which was what the run asked for. */
static double detail_of(const result *measured, const char *key) {
    const json_t *first = json_object_get(measured->details, KEY_FIRST_ATTEMPT);
    return fmax(props_real(measured->details, key),
                props_real(json_object_get(first, KEY_DETAILS), key));
}

static effort planned(const result *measured) {
    double bytes =
        fmax(detail_of(measured, KEY_FILLED_BYTES), detail_of(measured, KEY_TESTED_BYTES));
    bool is_sustained = props_is(measured->params, KEY_REGIME, "sustained");
    return (effort){{
        [EFFORT_SECONDS] = amount(detail_of(measured, KEY_ASKED_SECONDS)),
        [EFFORT_ITERATIONS] = amount(detail_of(measured, KEY_ASKED_ITERATIONS)),
        [EFFORT_BYTES] = amount(fmax(bytes, props_real(measured->params, KEY_WORKING_SET_BYTES))),
        [EFFORT_THREADS] = amount(props_real(measured->params, KEY_THREADS)),
        [EFFORT_LEVEL] = is_sustained,
        [EFFORT_DEVICES] = is_sustained ? amount(detail_of(measured, KEY_LOADED_DEVICES)) : 0,
    }};
}

static effort with_allowance(effort self) {
    self.of[EFFORT_SECONDS] *= (float)AS_HARD_SHARE;
    self.of[EFFORT_BYTES] *= (float)AS_HARD_SHARE;
    return self;
}

effort effort_asked(const result *measured) {
    return with_allowance(planned(measured));
}

effort effort_given(const run *record, const result *measured) {
    effort self = planned(measured);
    double iterations = (double)measured->iterations;
    self.of[EFFORT_SECONDS] =
        amount(fmax(self.of[EFFORT_SECONDS], iterations * measured->seconds.mean));
    self.of[EFFORT_ITERATIONS] = amount(fmax(self.of[EFFORT_ITERATIONS], iterations));
    self.of[EFFORT_HEALTH] = effort_health_read(record, measured->device);
    self.of[EFFORT_RATE] = amount(result_speed(measured));
    return self;
}

size_t effort_count_gpus(const run *record) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(record->devices); i++) {
        const json_t *entry = json_array_get(record->devices, i);
        count += props_is(entry, KEY_KIND, "gpu") && !props_text(entry, KEY_FAULT);
    }
    return count;
}

/* A check with --expect-gpus asks for that many, and one that passed it found that many, even if it
 * measured only some of them. */
static effort planned_by_run(const run *record) {
    const char *level = props_text(record->details, KEY_LEVEL);
    return (effort){{
        [EFFORT_SECONDS] = amount(props_real(record->details, KEY_ASKED_SECONDS)),
        [EFFORT_LEVEL] = amount(level ? text_find(CHECK_LEVEL_NAMES, level) : 0),
        [EFFORT_GPUS] = amount(fmax((double)effort_count_gpus(record),
                                    props_real(record->details, KEY_EXPECTED_GPUS))),
    }};
}

/* A run that looked for its devices and lists none had a driver that did not start. A run on the
 * CPU does not show that it starts now. */
effort effort_asked_by_run(const run *record) {
    effort self = with_allowance(planned_by_run(record));
    if (json_object_get(record->details, KEY_STARTUP_SECONDS) && !json_array_size(record->devices))
        self.of[EFFORT_GPUS] = fmaxf(self.of[EFFORT_GPUS], 1);
    return self;
}

effort effort_given_by_run(const run *record) {
    return planned_by_run(record);
}

float effort_health_read(const run *record, const char *device_id) {
    const json_t *reports = json_object_get(record->details, KEY_HEALTH);
    const json_t *report = device_id ? json_object_get(reports, device_id) : NULL;
    if (!report || props_text(report, KEY_UNAVAILABLE))
        return 0;
    return json_array_size(json_object_get(report, KEY_UNREAD)) ? EFFORT_SOME_HEALTH
                                                                : EFFORT_ALL_HEALTH;
}

/* The model's figure is left out, because a comparison applies it to every rate afresh. */
float effort_missed_rate(const result *measured) {
    double least = 0, speed = result_speed(measured);
    const char *name;
    json_t *row;
    json_object_foreach (json_object_get(measured->details, KEY_JUDGED), name, row) {
        if (strcmp(name, SPEED_MODEL) == 0 ||
            !props_is(row, KEY_VERDICT, verdict_name(VERDICT_FAIL)))
            continue;
        double reference = props_real(row, KEY_RATE), bound = props_real(row, KEY_FAIL_BELOW);
        if (isnan(bound)) /* Release 0.1.0 did not save it. */
            bound = reference * (strcmp(name, SPEED_LIMIT) == 0 ? 1 : LIKE_FAIL_SHARE);
        /* A sharded product's reference may be for its all-reduce, so the bound is scaled. */
        char *metric = xformat("of_%s", name);
        double reached = reference * result_metric(measured, metric) / 100;
        least = fmax(least, reached > 0 ? bound * speed / reached : bound);
        free(metric);
    }
    return amount(least);
}

const char *effort_shortfall(const effort *given, const effort *asked) {
    static const char *const clauses[EFFORT_KINDS] = {
        [EFFORT_SECONDS] = "was shorter",
        [EFFORT_ITERATIONS] = "had fewer iterations",
        [EFFORT_BYTES] = "used less memory",
        [EFFORT_THREADS] = "used fewer threads",
        [EFFORT_LEVEL] = "was less thorough",
        [EFFORT_DEVICES] = "loaded fewer devices at once",
        [EFFORT_HEALTH] = "read less of the GPU's health",
        [EFFORT_GPUS] = "found too few GPUs",
        [EFFORT_RATE] = "did not reach the rate that was required",
    };
    for (effort_kind kind = 0; kind < EFFORT_KINDS; kind++)
        if (given->of[kind] < asked->of[kind])
            return clauses[kind];
    return NULL;
}

bool effort_is_weaker(const effort *asked, const effort *other) {
    effort least = with_allowance(*other);
    return effort_shortfall(asked, &least) != NULL;
}
