/* Writes Prometheus text for node_exporter's textfile collector. The collector refuses a whole file
 * if one series is repeated. So the samples are first gathered by their labels, and the newest
 * run's sample is kept. It also refuses a series that two files share, so every series names the
 * command that made it. */
#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "judge/node/evidence.h"
#include "record/groups.h"
#include "record/hosts.h"
#include "report/writers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum family {
    VERDICT,
    STARTED,
    FINDINGS,
    CAUSES,
    DEVICE,
    RESULT_OK_FLAG,
    FLOPS,
    BYTES,
    SECONDS,
    SHARE,
    NOISE,
    METRIC,
    RELATIVE,
    TEMPERATURE,
    MEMORY_TEMPERATURE,
    POWER,
    POWER_LIMIT,
    THROTTLED,
    ECC_ENABLED,
    ECC_ERRORS,
    SRAM_THRESHOLD,
    REMAPPED_ROWS,
    REMAP_PENDING,
    REMAP_FAILED,
    RETIRED_PAGES,
    RETIREMENT_PENDING,
    FAMILIES
};

/* A name that ends in _total is a counter, and any other is a gauge. A released help text must not
 * change, because the collector refuses files that give one metric different texts. */
static const struct {
    const char *name, *help;
} families[FAMILIES] = {
    [VERDICT] = {"verdict", "1 for the run's verdict, 0 for the others."},
    [STARTED] = {"run_start_timestamp_seconds", "When the run started."},
    [FINDINGS] = {"findings", "Findings about a device, or about a host if the device is empty."},
    [CAUSES] = {"finding_causes", "Findings by their cause, or by their kind if they name none."},
    [DEVICE] = {"device_info", "A device's identity; always 1."},
    [RESULT_OK_FLAG] = {"result_ok", "1 if the case was measured and verified, else 0."},
    [FLOPS] = {"flops_per_second", "Median floating-point operations a second."},
    [BYTES] = {"bandwidth_bytes_per_second", "Median bytes a second."},
    [SECONDS] = {"iteration_seconds", "Median time of one iteration."},
    [SHARE] = {"peak_ratio", "The median rate as a share of the device's peak."},
    [NOISE] = {"noise_ratio", "Half the median's 95% confidence interval, as a share of it."},
    [METRIC] = {"result_metric", "A further figure of a result, in the unit of its label."},
    [RELATIVE] = {"group_median_ratio", "A device's rate as a share of its group's median."},
    [TEMPERATURE] = {"temperature_celsius", "The device's highest temperature under the load."},
    [MEMORY_TEMPERATURE] = {"memory_temperature_celsius",
                            "The memory's highest temperature under the load."},
    [POWER] = {"power_watts", "The mean power of the case that drew the most."},
    [POWER_LIMIT] = {"power_limit_watts", "The device's power limit."},
    [THROTTLED] = {"throttled_ratio", "The share of samples under load that showed this reason."},
    [ECC_ENABLED] = {"ecc_enabled", "1 if ECC is on, else 0."},
    [ECC_ERRORS] = {"ecc_errors_total", "ECC errors since the driver was loaded."},
    [SRAM_THRESHOLD] = {"sram_threshold_exceeded",
                        "1 if uncorrectable SRAM errors are over the vendor's threshold, else 0."},
    [REMAPPED_ROWS] = {"remapped_rows_total", "Memory rows remapped, by the type of their error."},
    [REMAP_PENDING] = {"remap_pending", "1 if a row's remapping waits for a reset, else 0."},
    [REMAP_FAILED] = {"remap_failed", "1 if a row could not be remapped, else 0."},
    [RETIRED_PAGES] = {"retired_pages_total", "Memory pages retired."},
    [RETIREMENT_PENDING] = {"retirement_pending", "1 if a page waits to be retired, else 0."},
};

/* Each of these gives one sample for a device, from the value under `key`. */
typedef struct reading {
    enum family kind;
    const char *key;
    const char *type; /* the value of the label `type`, or NULL */
} reading;

static const reading sensor_readings[] = {
    {TEMPERATURE, KEY_TEMPERATURE_C, NULL},
    {MEMORY_TEMPERATURE, KEY_MEMORY_TEMPERATURE_C, NULL},
    {POWER, KEY_POWER_W, NULL},
};

static const reading health_readings[] = {
    {ECC_ENABLED, KEY_ECC_ENABLED, NULL},
    {ECC_ERRORS, KEY_ECC_CORRECTED, "corrected"},
    {ECC_ERRORS, KEY_ECC_UNCORRECTED, "uncorrected"},
    {SRAM_THRESHOLD, KEY_SRAM_THRESHOLD_EXCEEDED, NULL},
    {REMAPPED_ROWS, KEY_REMAPPED_CORRECTED, "corrected"},
    {REMAPPED_ROWS, KEY_REMAPPED_UNCORRECTED, "uncorrected"},
    {REMAP_PENDING, KEY_REMAP_PENDING, NULL},
    {REMAP_FAILED, KEY_REMAP_FAILED, NULL},
    {RETIRED_PAGES, KEY_RETIRED_PAGES, NULL},
    {RETIREMENT_PENDING, KEY_RETIREMENT_PENDING, NULL},
};

typedef struct sample_set {
    /* Each object maps a sample's labels to its value, which is null if it is unknown. */
    json_t *samples[FAMILIES];
} sample_set;

static void add_label(char **labels, const char *name, const char *value) {
    if (!value || !*value)
        return;
    char *safe = text_printable(value), *escaped = xmalloc(2 * strlen(safe) + 1), *end = escaped;
    for (const char *at = safe; *at; at++) {
        if (*at == '"' || *at == '\\')
            *end++ = '\\';
        *end++ = *at;
    }
    *end = '\0';
    char *label = xformat("%s=\"%s\"", name, escaped);
    text_append(labels, ",", label);
    free(label);
    free(escaped);
    free(safe);
}

static void set_sample(sample_set *self, enum family kind, const char *labels, double value) {
    props_set_real(self->samples[kind], labels ? labels : "", value);
}

static char *labels_of(const char *host, const char *device_id) {
    char *labels = NULL;
    add_label(&labels, "host", host);
    add_label(&labels, "device", device_id);
    return labels;
}

static void add_command(char **labels, const run *record) {
    add_label(labels, "command", props_text(record->details, KEY_SUBCOMMAND));
}

/* What a job of several hosts measured is not about the host that saved it, so that host gets
 * another label, which only tells the jobs apart. `shard` keeps the label of release 0.1.0, on
 * which queries may depend. */
static char *run_labels(const run *record, const char *device_id) {
    char *labels = NULL;
    bool is_shard = props_is(record->details, KEY_SUBCOMMAND, SUBCOMMAND_SHARD);
    add_label(&labels, run_spans_hosts(record) && !is_shard ? "first_host" : "host",
              run_host(record));
    add_label(&labels, "device", device_id);
    return labels;
}

/* Turns a parameter's name into a label's. It gets a prefix if it would clash with one of this
 * file's labels, or with one that Prometheus reserves. */
static char *label_name(const char *name) {
    static const char taken[] = "host,first_host,device,benchmark,engine,metric,unit,repeat,"
                                "command,job,instance,le,quantile";
    char *label = xformat("param_%s", name), *own = label + strlen("param_");
    for (char *at = own; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : '_';
    if (isalpha((unsigned char)*own) && text_find(taken, own) < 0)
        memmove(label, own, strlen(own) + 1);
    return label;
}

static int by_name(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Adds the labels in order of name, so that equal parameters give equal text. */
static void add_params(char **labels, json_t *params) {
    json_t *named = json_object(), *value;
    const char *key;
    json_object_foreach (params, key, value) {
        char *name = label_name(key);
        props_set(named, name, json_incref(value));
        free(name);
    }
    const char **names = xcalloc(json_object_size(named) + 1, sizeof *names);
    size_t count = 0;
    json_object_foreach (named, key, value)
        names[count++] = key;
    qsort((void *)names, count, sizeof *names, by_name);
    for (size_t i = 0; i < count; i++) {
        value = json_object_get(named, names[i]);
        char *dump = json_is_string(value) || json_is_null(value)
                         ? NULL
                         : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        add_label(labels, names[i], dump ? dump : json_string_value(value));
        free(dump);
    }
    free((void *)names);
    json_decref(named);
}

/* `seen` counts the cases of one run, which may measure the same one twice. */
static char *result_labels(const run *record, const result *item, json_t *seen) {
    char *labels = run_labels(record, item->device), number[24];
    add_label(&labels, "benchmark", *item->benchmark ? item->benchmark : "unknown");
    add_label(&labels, "engine", item->engine);
    add_params(&labels, item->params);
    add_command(&labels, record);
    long long repeat = props_int(seen, labels, 0);
    props_set_int(seen, labels, repeat + 1);
    snprintf(number, sizeof number, "%lld", repeat);
    add_label(&labels, "repeat", repeat ? number : NULL);
    return labels;
}

static double rate_in(const result *item, const char *unit) {
    return item->unit && strcmp(item->unit, unit) == 0 ? 1e9 * item->rate.median : NAN;
}

static void add_result(sample_set *self, const char *labels, const result *item) {
    bool ok = item->status == RESULT_OK;
    set_sample(self, RESULT_OK_FLAG, labels, ok && item->verified);
    set_sample(self, FLOPS, labels, ok ? rate_in(item, UNIT_GFLOPS) : NAN);
    set_sample(self, BYTES, labels, ok ? rate_in(item, UNIT_GBS) : NAN);
    set_sample(self, SECONDS, labels, ok ? item->seconds.median : NAN);
    set_sample(self, SHARE, labels, ok ? item->rate.median / item->peak : NAN);
    set_sample(self, NOISE, labels, ok ? result_noise_percent(item) / 100 : NAN);
    const char *name;
    json_t *metric;
    json_object_foreach (item->metrics, name, metric) {
        char *own = xstrdup(labels);
        add_label(&own, "metric", name);
        add_label(&own, "unit", props_text(metric, KEY_UNIT));
        set_sample(self, METRIC, own, props_real(metric, KEY_VALUE));
        free(own);
    }
}

static void count_finding(sample_set *self, enum family kind, const char *labels, json_t *counts) {
    props_set_int(counts, labels, props_int(counts, labels, 0) + 1);
    set_sample(self, kind, labels, props_real(counts, labels));
}

/* The causes have a family of their own, since a new label would change the released series. */
static void add_findings(sample_set *self, const run *record) {
    json_t *counts = json_object(), *cause_counts = json_object();
    for (size_t i = 0; i < record->finding_count; i++) {
        const finding *item = record->findings[i];
        const char *cause = props_text(item->details, KEY_CAUSE);
        char *labels = labels_of(item->host, item->device);
        add_label(&labels, "kind", item->kind);
        add_label(&labels, "severity", finding_severity(item));
        add_command(&labels, record);
        count_finding(self, FINDINGS, labels, counts);
        add_label(&labels, "cause", cause ? cause : item->kind);
        add_label(&labels, "peer", props_text(item->details, KEY_PEER));
        count_finding(self, CAUSES, labels, cause_counts);
        free(labels);
    }
    json_decref(cause_counts);
    json_decref(counts);
}

static void add_groups(sample_set *self, const run *record) {
    const json_t *groups = json_object_get(record->details, KEY_GROUPS);
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        const json_t *members = json_object_get(group, KEY_MEMBERS);
        for (size_t j = 0; j < json_array_size(members); j++) {
            const json_t *member = json_array_get(members, j);
            double rate = group_member_rate(member);
            char *labels = labels_of(json_string_value(json_array_get(member, MEMBER_HOST)),
                                     json_string_value(json_array_get(member, MEMBER_DEVICE)));
            add_label(&labels, "group", props_text(group, KEY_TITLE));
            add_command(&labels, record);
            if (!isnan(rate))
                set_sample(self, RELATIVE, labels, rate / props_real(group, KEY_MEDIAN));
            free(labels);
        }
    }
}

/* Each command on a host has its own verdict. Returns false, and adds nothing, if a newer run of
 * that command has given one. */
static bool add_verdict(sample_set *self, const run *record) {
    char *labels = run_labels(record, NULL);
    add_command(&labels, record);
    bool newest = !json_object_get(self->samples[STARTED], labels ? labels : "");
    if (newest)
        set_sample(self, STARTED, labels, clock_parse(record->started));
    for (int level = VERDICT_PASS; newest && level <= VERDICT_WRONG; level++) {
        char *own = xstrdup(labels);
        add_label(&own, "verdict", verdict_name((verdict)level));
        set_sample(self, VERDICT, own, level == (int)record->verdict);
        free(own);
    }
    free(labels);
    return newest;
}

/* `label` tells a device's samples of one family apart. It is left out if its text is NULL. */
static void set_device_sample(sample_set *self, enum family kind, const char *labels,
                              const char *label, const char *text, double value) {
    char *own = xstrdup(labels);
    add_label(&own, label, text);
    set_sample(self, kind, own, value);
    free(own);
}

/* Samples in which the reasons could not be read do not count as free of throttling. */
static double throttled_share(const json_t *summaries, throttle reason) {
    double samples = 0, throttled = 0;
    for (size_t i = 0; i < json_array_size(summaries); i++) {
        const json_t *sensors = json_array_get(summaries, i);
        if (json_is_object(json_object_get(sensors, KEY_THROTTLE_SAMPLES))) {
            samples += props_real(sensors, KEY_SAMPLES);
            throttled += evidence_throttle_samples(sensors, reason);
        }
    }
    return samples > 0 ? throttled / samples : NAN;
}

static void add_sensors(sample_set *self, const char *labels, const run *record, const char *id) {
    json_t *summaries = json_array();
    for (size_t i = 0; i < record->result_count; i++)
        if (result_is_on(record->results[i], id))
            evidence_gather_sensors(record->results[i], summaries);
    for (size_t i = 0; i < COUNT_OF(sensor_readings); i++) {
        double highest = NAN;
        for (size_t j = 0; j < json_array_size(summaries); j++)
            highest =
                fmax(highest, props_real(json_array_get(summaries, j), sensor_readings[i].key));
        set_sample(self, sensor_readings[i].kind, labels, highest);
    }
    for (throttle reason = 0; reason < THROTTLE_COUNT; reason++)
        set_device_sample(self, THROTTLED, labels, "reason", throttle_name(reason),
                          throttled_share(summaries, reason));
    json_decref(summaries);
}

static void add_readings(sample_set *self, const run *record, const json_t *entry) {
    const char *id = props_text(entry, KEY_ID);
    char *labels = labels_of(run_host(record), id);
    add_command(&labels, record);
    add_sensors(self, labels, record, id);
    set_sample(self, POWER_LIMIT, labels, props_real(entry, KEY_POWER_LIMIT_W));
    for (size_t i = 0; i < COUNT_OF(health_readings); i++)
        set_device_sample(self, health_readings[i].kind, labels, "type", health_readings[i].type,
                          evidence_highest(evidence_health(record, id), health_readings[i].key));
    free(labels);
}

static void add_devices(sample_set *self, const run *record) {
    json_t *entry;
    size_t position;
    json_array_foreach (record->devices, position, entry) {
        char *labels = labels_of(run_host(record), props_text(entry, KEY_ID));
        add_label(&labels, "model", props_text(entry, KEY_NAME));
        add_label(&labels, "uuid", props_text(entry, KEY_UUID));
        add_command(&labels, record);
        set_sample(self, DEVICE, labels, 1);
        free(labels);
        add_readings(self, record, entry);
    }
}

static void add_run(sample_set *self, const run *record) {
    json_t *seen = json_object();
    if (add_verdict(self, record)) {
        add_findings(self, record);
        add_groups(self, record);
        add_devices(self, record);
    }
    for (size_t i = 0; i < record->result_count; i++) {
        if (record->results[i]->status == RESULT_SKIPPED)
            continue;
        char *labels = result_labels(record, record->results[i], seen);
        if (!json_object_get(self->samples[RESULT_OK_FLAG], labels))
            add_result(self, labels, record->results[i]);
        free(labels);
    }
    json_decref(seen);
}

static void put_family(FILE *out, enum family kind, json_t *samples) {
    const char *name = families[kind].name, *labels;
    json_t *value;
    bool introduced = false;
    json_object_foreach (samples, labels, value) {
        if (json_is_null(value))
            continue;
        if (!introduced)
            fprintf(out, "# HELP gemmbench_%s %s\n# TYPE gemmbench_%s %s\n", name,
                    families[kind].help, name,
                    text_ends_with(name, "_total") ? "counter" : "gauge");
        introduced = true;
        fprintf(out, "gemmbench_%s{%s} %.12g\n", name, labels, json_real_value(value));
    }
}

/* Of two runs that started at the same time, the worse comes first. */
static int newest_first(const void *left, const void *right) {
    const run *a = *(const run *const *)left, *b = *(const run *const *)right;
    double a_time = fmax(clock_parse(a->started), 0), b_time = fmax(clock_parse(b->started), 0);
    int order = (b_time > a_time) - (b_time < a_time);
    if (!order)
        order = (int)b->verdict - (int)a->verdict;
    return order ? order
                 : strverscmp(run_host(a) ? run_host(a) : "", run_host(b) ? run_host(b) : "");
}

status write_prometheus(FILE *out, const run *const *runs, size_t count,
                        const report_style *style) {
    (void)style;
    sample_set self;
    const run **ordered = xcalloc(count + 1, sizeof *ordered);
    for (size_t i = 0; i < count; i++)
        ordered[i] = runs[i];
    qsort((void *)ordered, count, sizeof *ordered, newest_first);
    for (int kind = 0; kind < FAMILIES; kind++)
        self.samples[kind] = json_object();
    for (size_t i = 0; i < count; i++)
        if (!run_is_dry(ordered[i]))
            add_run(&self, ordered[i]);
    for (int kind = 0; kind < FAMILIES; kind++) {
        put_family(out, (enum family)kind, self.samples[kind]);
        json_decref(self.samples[kind]);
    }
    free((void *)ordered);
    return STATUS_OK;
}
