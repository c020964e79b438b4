#include "cli/command.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/inventory.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

const axis device_options[] = {
    {"device", 'b', AXIS_TEXT, .many = true, .value = "LIST",
     .help = "cpu, " GPU_ID_FORMS
             ", a UUID, gpu or all (default: every GPU, or the CPU if there is none)"},
    {"threads", 0, AXIS_COUNT, .many = true, .max = 4096, .value = "N",
     .help = "CPU threads (default: the physical cores that affinity and the quota allow)"},
    {0},
};

const axis grouping_options[] = {
    {"together", 0, AXIS_FLAG, .help = "measure the devices at once"},
    {"alone", 0, AXIS_FLAG, .help = "measure the devices in turn"},
    {0},
};

const axis sampling_options[] = {
    {"warmup", 0, AXIS_COUNT, .zero = true, .value = "N", .help = "untimed iterations first"},
    {"min-iters", 0, AXIS_COUNT, .value = "N", .help = "time at least N iterations"},
    {"min-time-ms", 0, AXIS_NUMBER, .zero = true, .max = 1e12, .value = "MS",
     .help = "and go on for at least this long"},
    {"iterations", 0, AXIS_COUNT, .value = "N", .help = "time exactly N iterations instead"},
    {"max-noise", 0, AXIS_PERCENT, .max = 100, .value = "PERCENT",
     .help = "go on until the median's 95% confidence interval is within this of it"},
    {"max-time", 0, AXIS_DURATION, .fallback = "10s", .value = "DURATION",
     .help = "how long --max-noise may sample one case"},
    {0},
};

const axis run_options[] = {
    {"seed", 0, AXIS_COUNT, .zero = true, .fallback = "1", .value = "N", .help = "of the inputs"},
    {"deadline", 0, AXIS_DURATION, .value = "DURATION",
     .help = "end the whole run by then, keeping the finished results"},
    {"hang-timeout", 0, AXIS_DURATION, .fallback = "60s", .value = "DURATION",
     .help = "give up on a call that takes this much longer than its work can explain"},
    {"dry-run", 0, AXIS_FLAG, .help = "list the cases without measuring them"},
    {0},
};

const axis output_options[] = {
    {"output", 0, AXIS_CHOICE, .choices = REPORT_FORMAT_NAMES, .fallback = "table",
     .value = "FORMAT", .help = "of standard output"},
    {"save", 0, AXIS_TEXT, .many = true, .value = "FILE",
     .help = "also write FILE, by its extension; %h is the host, %t the UTC start"},
    {0},
};

json_t *shared_device_names(const options *given) {
    json_t *names = json_array(), *lists = options_list(given, "device");
    for (size_t i = 0; i < json_array_size(lists); i++) {
        char *copy = xstrdup(json_string_value(json_array_get(lists, i)));
        for (char *rest = copy; rest;)
            list_add(names, value_text(strsep(&rest, ",")));
        free(copy);
    }
    return names;
}

static sampling_overrides sampling_of(const options *given) {
    bool has_max_noise = options_given(given, "max-noise");
    return (sampling_overrides){
        .has_warmup = options_given(given, "warmup"),
        .warmup = options_int(given, "warmup"),
        .has_min_seconds = options_given(given, "min-time-ms"),
        .min_seconds = options_real(given, "min-time-ms") / 1000,
        .min_iters = options_int(given, "min-iters"),
        .iterations = options_int(given, "iterations"),
        .max_noise = has_max_noise ? options_real(given, "max-noise") : 0,
        .max_seconds = options_real(given, "max-time"),
        .keeps_duration = options_given(given, "duration"),
    };
}

measure_context shared_options_context(const options *given) {
    json_t *settings = json_object();
    if (options_list(given, "seed"))
        props_set_int(settings, SETTING_SEED, options_int(given, "seed"));
    return (measure_context){
        .device_names = shared_device_names(given),
        .threads = json_incref(options_list(given, "threads")),
        .grouping = options_given(given, "together") ? GROUPING_TOGETHER
                    : options_given(given, "alone")  ? GROUPING_ALONE
                                                     : GROUPING_DEFAULT,
        .sampling = sampling_of(given),
        .dry_run = options_given(given, "dry-run"),
        .settings = settings,
    };
}

json_t *shared_job_options(const options *given) {
    /* Ranks may name their own devices and files, and only rank 0 writes a report. */
    json_t *shared = json_object(), *values;
    const char *name;
    json_object_foreach (given->values, name, values) {
        if (text_find("device,blas,shapes,output,save", name) < 0)
            props_set(shared, name, json_incref(values));
    }
    return shared;
}

static status check_device_name(const char *name) {
    if (inventory_name_is_valid(name))
        return STATUS_OK;
    char *hint = text_suggestion("cpu,gpu,all," FIRST_GPU_IDS, "", name);
    status outcome =
        fail(STATUS_USAGE, "--device '%.80s': expected cpu, " GPU_ID_FORMS ", a UUID, gpu or all%s",
             name, hint);
    free(hint);
    return outcome;
}

status shared_options_check(const command *chosen, const options *given) {
    json_t *names = chosen->names_saved_device ? NULL : shared_device_names(given);
    status outcome = options_exclusive(given, "together", "alone");
    if (outcome == STATUS_OK)
        outcome = options_exclusive(given, "iterations", "max-noise");
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(names); i++)
        outcome = check_device_name(json_string_value(json_array_get(names, i)));
    json_decref(names);
    return outcome;
}
