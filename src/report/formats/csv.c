/* Writes CSV with one row for each result, and a column for each parameter and metric that any
 * result has. */
#include "base/alloc.h"
#include "base/text.h"
#include "record/field.h"
#include "record/versus.h"
#include "report/layout/trend.h"
#include "report/writers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEADING "host,benchmark,device"
#define FIGURES "avg_time_us,min_time_us,median_time_us,iterations"
#define TRAILING \
    "max_time_us,noise_percent,peak,status,verified,engine,library,labels,reason,warnings,started"

/* Writes one cell, followed by `end`, which is a comma or a newline. A spreadsheet runs a cell that
 * starts with one of =+-@ as a formula, and may also split cells at ';'. So such a character gets
 * an apostrophe before it, at the start of the text and after each ';'. */
static void put_text(FILE *out, const char *text, char end) {
    char *safe = text_printable(text ? text : "");
    bool quoted = strpbrk(safe, ",\";") != NULL, at_start = true;
    fputs(quoted ? "\"" : "", out);
    for (const char *at = safe; *at; at++) {
        if (at_start && strchr("=+-@", *at))
            fputc('\'', out);
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
        at_start = *at == ';' || (at_start && (*at == ' ' || *at == '"'));
    }
    fprintf(out, "%s%c", quoted ? "\"" : "", end);
    free(safe);
}

static void put_number(FILE *out, double number) {
    if (isfinite(number))
        fprintf(out, "%.9g", number);
    fputc(',', out);
}

static void put_value(FILE *out, const json_t *value) {
    if (json_is_integer(value)) {
        fprintf(out, "%" JSON_INTEGER_FORMAT ",", json_integer_value(value));
    } else if (json_is_real(value)) {
        put_number(out, json_real_value(value));
    } else if (json_is_boolean(value)) {
        fputs(json_is_true(value) ? "true," : "false,", out);
    } else {
        char *text = field_text("", value);
        put_text(out, text, ',');
        free(text);
    }
}

static void put_list(FILE *out, const json_t *list) {
    char *text = list_join(list, " | ");
    put_text(out, text, ',');
    free(text);
}

/* The keys of each object are the names that the results use, in the order of their first use. */
typedef struct csv_columns {
    json_t *params, *units, *metrics;
} csv_columns;

static void add_names(json_t *names, json_t *source) {
    const char *name;
    json_t *value;
    json_object_foreach (source, name, value)
        if (!json_object_get(names, name))
            props_set(names, name, json_incref(value));
}

static const char *rate_title(const char *unit) {
    if (strcmp(unit, UNIT_GFLOPS) == 0)
        return "gflops";
    return strcmp(unit, UNIT_GBS) == 0 ? "bandwidth_gbs" : unit;
}

/* A name that another column has gets a prefix. */
static void put_title(FILE *out, const char *name, const char *prefix, const json_t *taken) {
    bool clash = json_object_get(taken, name) ||
                 text_find(LEADING "," FIGURES ",gflops,bandwidth_gbs," TRAILING, name) >= 0;
    char *title = xformat("%s%s", clash ? prefix : "", name);
    put_text(out, title, ',');
    free(title);
}

static void put_header(FILE *out, const csv_columns *columns) {
    const char *name;
    json_t *value;
    fputs(LEADING ",", out);
    json_object_foreach (columns->params, name, value)
        put_title(out, name, "param_", NULL);
    fputs(FIGURES ",", out);
    json_object_foreach (columns->units, name, value)
        put_text(out, rate_title(name), ',');
    json_object_foreach (columns->metrics, name, value)
        put_title(out, name, "metric_", columns->params);
    fputs(TRAILING "\n", out);
}

/* A single product has no batch among its parameters, but beside batches it is one of 1. */
static void put_parameter(FILE *out, const result *item, const char *name) {
    const json_t *value = json_object_get(item->params, name);
    if (!value && strcmp(name, KEY_BATCH) == 0 && json_object_get(item->params, KEY_M))
        fputs("1,", out);
    else
        put_value(out, value);
}

static void put_row(FILE *out, const csv_columns *columns, const run *record, const result *item) {
    const char *name;
    json_t *value;
    /* The time of a wrong answer would give its rate away. */
    double microseconds = item->status == RESULT_OK ? 1e6 : NAN;
    put_text(out, run_host(record), ',');
    put_text(out, item->benchmark, ',');
    put_text(out, item->device, ',');
    json_object_foreach (columns->params, name, value)
        put_parameter(out, item, name);
    put_number(out, item->seconds.mean * microseconds);
    put_number(out, item->seconds.min * microseconds);
    put_number(out, item->seconds.median * microseconds);
    if (item->iterations > 0)
        fprintf(out, "%lld", (long long)item->iterations);
    fputc(',', out);
    json_object_foreach (columns->units, name, value) {
        bool own = item->status == RESULT_OK && item->unit && strcmp(item->unit, name) == 0;
        put_number(out, own ? item->rate.median : NAN);
    }
    json_object_foreach (columns->metrics, name, value)
        put_number(out, props_real(json_object_get(item->metrics, name), KEY_VALUE));
    put_number(out, item->seconds.max * microseconds);
    put_number(out, item->status == RESULT_OK ? result_noise_percent(item) : NAN);
    put_number(out, item->peak);
    fprintf(out, "%s,%s,", result_status_name(item->status), item->verified ? "true" : "false");
    put_text(out, item->engine, ',');
    put_text(out, item->library, ',');
    put_list(out, item->labels);
    put_text(out, item->reason, ',');
    put_list(out, item->warnings);
    put_text(out, record->started, '\n');
}

static void put_findings(FILE *out, const run *const *runs, size_t count) {
    fputs("severity,kind,host,device,message,verdict\n", out);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < runs[i]->finding_count; j++) {
            const finding *item = runs[i]->findings[j];
            put_text(out, finding_severity(item), ',');
            put_text(out, item->kind, ',');
            put_text(out, item->host, ',');
            put_text(out, item->device, ',');
            put_text(out, item->message, ',');
            put_text(out, verdict_name(item->verdict), '\n');
        }
}

static void put_devices(FILE *out, const run *const *runs, size_t count) {
    json_t *names = json_object(), *entry, *value;
    const char *name;
    size_t position;
    for (size_t i = 0; i < count; i++)
        json_array_foreach (runs[i]->devices, position, entry)
            add_names(names, entry);
    json_object_foreach (names, name, value)
        put_text(out, name, ',');
    fputs("host\n", out);
    for (size_t i = 0; i < count; i++)
        json_array_foreach (runs[i]->devices, position, entry) {
            json_object_foreach (names, name, value)
                put_value(out, json_object_get(entry, name));
            put_text(out, run_host(runs[i]), '\n');
        }
    json_decref(names);
}

static void put_versus(FILE *out, const run *const *runs, size_t count) {
    json_t *names = json_object(), *row, *value;
    const char *name;
    size_t position;
    for (size_t i = 0; i < count; i++)
        json_array_foreach (json_object_get(runs[i]->tables, KEY_VERSUS), position, row)
            add_names(names, row);
    (void)json_object_del(names, KEY_BENCHMARK);
    json_object_foreach (names, name, value)
        put_text(out, name, ',');
    put_text(out, KEY_BENCHMARK, '\n');
    for (size_t i = 0; i < count; i++)
        json_array_foreach (json_object_get(runs[i]->tables, KEY_VERSUS), position, row) {
            json_object_foreach (names, name, value)
                put_value(out, json_object_get(row, name));
            put_text(out, props_text(row, KEY_BENCHMARK), '\n');
        }
    json_decref(names);
}

static void put_results(FILE *out, const run *const *runs, size_t count) {
    csv_columns columns = {json_object(), json_object(), json_object()};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < runs[i]->result_count; j++) {
            const result *item = runs[i]->results[j];
            add_names(columns.params, item->params);
            add_names(columns.metrics, item->metrics);
            if (item->unit)
                props_set_bool(columns.units, item->unit, true);
        }
    put_header(out, &columns);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < runs[i]->result_count; j++)
            put_row(out, &columns, runs[i], runs[i]->results[j]);
    json_decref(columns.metrics);
    json_decref(columns.units);
    json_decref(columns.params);
}

static void put_trend(FILE *out, const run *const *runs, size_t count) {
    static const char *const keys[] = {KEY_HOST,          KEY_DEVICE,
                                       KEY_STATE,         KEY_DATE,
                                       KEY_CASE,          KEY_RATE,
                                       KEY_UNIT,          KEY_TEMPERATURE_C,
                                       KEY_ECC_CORRECTED, KEY_ECC_UNCORRECTED,
                                       KEY_REMAPPED_ROWS, KEY_RETIRED_PAGES,
                                       KEY_FAULT};
    for (size_t j = 0; j < COUNT_OF(keys); j++)
        put_text(out, keys[j], ',');
    put_text(out, KEY_IDENTITY, '\n');
    json_t *row;
    size_t position;
    for (size_t i = 0; i < count; i++)
        json_array_foreach (json_object_get(runs[i]->tables, KEY_TREND), position, row) {
            for (size_t j = 0; j < COUNT_OF(keys); j++)
                put_value(out, json_object_get(row, keys[j]));
            put_text(out, props_text(row, KEY_IDENTITY), '\n');
        }
}

/* If there are no results, the rows are those of `versus` or `trend`, the findings of a comparison,
 * or the list of devices. */
status write_csv(FILE *out, const run *const *runs, size_t count, const report_style *style) {
    (void)style;
    size_t results = 0, findings = 0, devices = 0, ratios = 0, trends = 0;
    for (size_t i = 0; i < count; i++) {
        results += runs[i]->result_count;
        findings += runs[i]->finding_count;
        devices += json_array_size(runs[i]->devices);
        ratios += json_array_size(json_object_get(runs[i]->tables, KEY_VERSUS));
        trends += trend_run(&runs[i], 1) != NULL;
    }
    if (results)
        put_results(out, runs, count);
    else if (ratios)
        put_versus(out, runs, count);
    else if (trends)
        put_trend(out, runs, count);
    else if (devices && !findings)
        put_devices(out, runs, count);
    else
        put_findings(out, runs, count);
    return STATUS_OK;
}
