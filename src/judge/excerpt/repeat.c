/* The command is the run's own, so that the device meets the same cases, sizes and inputs. It names
 * the device by its UUID, which holds in any machine. It writes no file, and it reads no baseline
 * and no file of limits, since the vendor does not have those. */
#include "judge/excerpt/repeat.h"

#include "base/alloc.h"
#include "judge/excerpt/narrow.h"
#include "judge/likeness.h"
#include "judge/node/cause.h"
#include "judge/node/nvlinks.h"
#include "judge/node/speed.h"
#include "record/excerpt.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LIMITS_HEADER "benchmark,dtype,regime,size,min"

typedef struct saved_option {
    const char *name, *letter;
    bool has_value;
    bool is_kept_for_several; /* It stays in a command that needs the run's other devices too. */
} saved_option;

static const saved_option dropped_options[] = {
    {"--save", NULL, true, false},       {"--output", NULL, true, false},
    {"--quiet", "-q", false, false},     {"--device", "-b", true, true},
    {"--expect-gpus", NULL, true, true}, {"--baseline", NULL, true, true},
    {"--limits", NULL, true, true},      {"--min-gflops", NULL, true, true},
    {"--min-gbs", NULL, true, true},
};

/* Returns how many words the option takes up if `word` starts it, and otherwise 0. */
static size_t words_of_option(const saved_option *option, const char *word) {
    size_t length = strlen(option->name);
    if (strcmp(word, option->name) == 0 || (option->letter && strcmp(word, option->letter) == 0))
        return 1 + option->has_value;
    return (strncmp(word, option->name, length) == 0 && word[length] == '=') ||
           (option->letter && strncmp(word, option->letter, 2) == 0);
}

static json_t *kept_words(const run *whole, bool alone) {
    json_t *words = json_pack("[s]", "gemmbench");
    for (size_t i = 1; i < json_array_size(whole->command);) {
        json_t *word = json_array_get(whole->command, i);
        size_t dropped = 0;
        for (size_t j = 0; !dropped && j < COUNT_OF(dropped_options); j++)
            if (alone || !dropped_options[j].is_kept_for_several)
                dropped = words_of_option(&dropped_options[j], json_string_value(word));
        if (!dropped)
            list_add(words, json_incref(word));
        i += dropped ? dropped : 1;
    }
    return words;
}

/* Tells whether a finding can be made only with the run's other devices at work. */
static bool needs_others(const run *whole, const run *part, const finding *found) {
    if (props_is(found->details, KEY_CAUSE, cause_describe(CAUSE_NVLINK_DOWN)->name) &&
        found->device && run_device(part, found->device) &&
        nvlinks_assess(part, found->device).verdict < nvlinks_assess(whole, found->device).verdict)
        return true;
    return json_is_integer(json_object_get(found->details, KEY_RANK));
}

/* One fault that gives the device its verdict, and that shows without other devices, is enough. */
static bool can_run_alone(const run *whole, const run *part) {
    bool shows_alone = false, shows_with_others = false;
    for (size_t i = 0; i < part->finding_count; i++) {
        const finding *found = part->findings[i];
        if (found->device && found->verdict == part->verdict)
            *(needs_others(whole, part, found) ? &shows_with_others : &shows_alone) = true;
    }
    bool has_own_result = false;
    for (size_t i = 0; i < part->result_count; i++) {
        const result *each = part->results[i];
        has_own_result |= !narrow_is_joint(each);
        shows_with_others |= narrow_is_joint(each);
    }
    return has_own_result && (shows_alone || !shows_with_others);
}

/* Returns the rate under which the result fails by a reference that the command will not have, or
 * NaN if there is none. The model's figure is built in. */
static double least_rate(const result *measured) {
    double least = NAN;
    const char *name;
    json_t *reference;
    json_object_foreach (json_object_get(measured->details, KEY_JUDGED), name, reference)
        if (strcmp(name, SPEED_MODEL) != 0 && props_real(reference, KEY_FAIL_BELOW) > 0)
            least = fmax(least, props_real(reference, KEY_FAIL_BELOW));
    return least;
}

static bool needs_limit(const result *measured) {
    const json_t *model =
        json_object_get(json_object_get(measured->details, KEY_JUDGED), SPEED_MODEL);
    return result_is_speed_test(measured) && result_speed(measured) < least_rate(measured) &&
           !props_is(model, KEY_VERDICT, verdict_name(VERDICT_FAIL));
}

/* Returns the cells of a row of limits that select the result, without the least rate. */
static char *selector_of(const result *measured) {
    static const char *const routes[ROUTE_LOCAL + 1] = {
        [ROUTE_H2D] = "h2d", [ROUTE_D2H] = "d2h", [ROUTE_PEER] = "peer"};
    const json_t *params = measured->params;
    const char *way = routes[likeness_route(measured)], *type = props_text(params, KEY_DTYPE),
               *regime = props_text(params, KEY_REGIME);
    long long m = props_int(params, KEY_M, 0);
    bool is_square = m && props_int(params, KEY_N, 0) == m && props_int(params, KEY_K, 0) == m &&
                     !json_object_get(params, KEY_BATCH);
    char *size = is_square ? xformat("%lld", m) : xstrdup("");
    char *cells = xformat("%s,%s,%s,%s", way ? way : measured->benchmark, type ? type : "",
                          regime ? regime : "", size);
    free(size);
    return cells;
}

/* A device that runs alone has no siblings to be slower than, so the rates at which it failed
 * become limits. A row that selects several cases gets the lowest of their limits, so that a
 * healthy device passes them all. */
static json_t *limits_of(const run *part, bool has_peer) {
    json_t *lowest = json_object(), *needed = json_object(), *lines = json_array(), *value;
    for (size_t i = 0; i < part->result_count; i++) {
        const result *each = part->results[i];
        char *selector = selector_of(each);
        props_set_real(lowest, selector, fmin(props_real(lowest, selector), least_rate(each)));
        if (needs_limit(each) && (has_peer || likeness_route(each) != ROUTE_PEER))
            props_set_bool(needed, selector, true);
        free(selector);
    }
    if (json_object_size(needed))
        list_add(lines, value_text(LIMITS_HEADER));
    const char *selector;
    json_object_foreach (needed, selector, value) {
        /* A table may not have three decimals, which could be read as thousands. */
        double least = props_real(lowest, selector);
        list_add(lines, json_sprintf("%s,%.*f", selector, least < 10 ? 4 : 2, least));
    }
    json_decref(needed);
    json_decref(lowest);
    return lines;
}

static void add_device(json_t *names, const run *whole, const char *id) {
    const char *uuid = props_text(run_device(whole, id), KEY_UUID);
    if (id)
        list_add_once(names, uuid ? uuid : id);
}

static bool is_at_fault(const result *measured) {
    const char *name;
    json_t *reference;
    json_object_foreach (json_object_get(measured->details, KEY_JUDGED), name, reference)
        if (!props_is(reference, KEY_VERDICT, verdict_name(VERDICT_PASS)))
            return true;
    return measured->status >= RESULT_ERROR;
}

/* A copy between two GPUs needs its other end. One is enough to show the fault, and none is needed
 * if the device has a fault of its own. */
static json_t *devices_needed(const run *whole, const run *part) {
    json_t *names = json_array();
    add_device(names, whole, props_text(excerpt_facts(part), KEY_DEVICE));
    const result *pair = NULL;
    for (size_t i = 0; i < part->result_count; i++) {
        const result *each = part->results[i];
        bool is_pair = likeness_route(each) == ROUTE_PEER;
        if (!is_pair && each->status >= RESULT_ERROR)
            return names;
        if (is_pair && is_at_fault(each) && (!pair || each->status > pair->status))
            pair = each;
    }
    if (pair) {
        add_device(names, whole, props_text(pair->params, KEY_SRC));
        add_device(names, whole, props_text(pair->params, KEY_DST));
    }
    return names;
}

static void add_option(json_t *words, const char *option, const char *value) {
    list_add(words, value_text(option));
    list_add(words, value_text(value));
}

void repeat_note(const run *whole, run *part) {
    if (excerpt_facts(whole) || !whole->result_count || !json_array_size(whole->command))
        return;
    bool alone = can_run_alone(whole, part);
    json_t *words = kept_words(whole, alone), *repeat = json_object();
    json_t *devices = alone ? devices_needed(whole, part) : json_array();
    bool takes_limits = props_is(whole->details, KEY_SUBCOMMAND, SUBCOMMAND_CHECK) ||
                        props_is(whole->details, KEY_SUBCOMMAND, BENCHMARK_BURN);
    json_t *limits =
        alone && takes_limits ? limits_of(part, json_array_size(devices) > 1) : json_array();
    for (size_t i = 0; i < json_array_size(devices); i++)
        add_option(words, "-b", json_string_value(json_array_get(devices, i)));
    if (json_array_size(limits))
        add_option(words, "--limits", "/dev/stdin");
    props_set(repeat, KEY_WORDS, words);
    props_set(repeat, KEY_LIMITS, limits);
    props_set_bool(repeat, KEY_ALONE, json_array_size(devices) == 1);
    props_set(excerpt_facts(part), KEY_REPEAT, repeat);
    json_decref(devices);
}
