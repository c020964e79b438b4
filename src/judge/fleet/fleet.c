#include "judge/fleet/fleet.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>

fleet *fleet_create(void) {
    fleet *self = xcalloc(1, sizeof *self);
    self->groups = json_object();
    self->hosts = json_object();
    self->texts = json_object();
    require_zero(pthread_mutex_init(&self->lock, NULL), "pthread_mutex_init");
    return self;
}

static void fault_clear(fleet_fault *self) {
    free(self->tests);
    free(self->least_rates);
    json_decref(self->finding.details);
}

void fleet_destroy(fleet *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->fault_count; i++)
        fault_clear(&self->faults[i]);
    free(self->samples);
    free(self->repeats);
    free(self->settings);
    free(self->products);
    free(self->faults);
    free(self->attempts);
    json_decref(self->groups);
    json_decref(self->hosts);
    json_decref(self->texts);
    require_zero(pthread_mutex_destroy(&self->lock), "pthread_mutex_destroy");
    free(self);
}

uint64_t fleet_hash(uint64_t hash, const char *text) {
    for (; text && *text; text++)
        hash = hash * 131 + (unsigned char)*text;
    return random_mix64(hash + 1);
}

int fleet_name_order(const char *one, const char *other) {
    return one == other ? 0 : strverscmp(one ? one : "", other ? other : "");
}

/* Orders interned texts by address. That is quick, and enough to bring equal texts together. */
static int by_address(const char *one, const char *other) {
    return ((uintptr_t)one > (uintptr_t)other) - ((uintptr_t)one < (uintptr_t)other);
}

static int newest_first(const char *one, const char *other) {
    return one == other ? 0 : strcmp(other, one);
}

static int first_nonzero(int first, int second) {
    return first ? first : second;
}

int fleet_place_order(const fleet_place *one, const fleet_place *other) {
    int order = fleet_name_order(one->host, other->host);
    return order ? order
                 : first_nonzero(fleet_name_order(one->id, other->id),
                                 fleet_name_order(one->identity, other->identity));
}

static void sort(void *items, size_t count, size_t size, int (*order)(const void *, const void *)) {
    if (count > 1)
        qsort(items, count, size, order);
}

/* Sorts by `order`, and then keeps only the first of neighbours that are equal by `alike`. Returns
 * the new count. */
static size_t keep_first(void *items, size_t count, size_t size,
                         int (*order)(const void *, const void *),
                         int (*alike)(const void *, const void *)) {
    sort(items, count, size, order);
    char *bytes = items;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || alike(bytes + (kept - 1) * size, bytes + i * size) != 0)
            memmove(bytes + kept++ * size, bytes + i * size, size);
    return kept;
}

static int attempt_key_order(const void *left, const void *right) {
    const fleet_attempt *one = left, *other = right;
    return first_nonzero(by_address(one->subject, other->subject),
                         (one->test > other->test) - (one->test < other->test));
}

/* Of two attempts that are equally new, the slower comes first and is kept. */
static int attempt_age_order(const void *left, const void *right) {
    const fleet_attempt *one = left, *other = right;
    int order = attempt_key_order(left, right);
    return order ? order
                 : first_nonzero(newest_first(one->started, other->started),
                                 (one->rate > other->rate) - (one->rate < other->rate));
}

static bool tried_later(const fleet *self, const char *subject, uint64_t test, const char *started,
                        double least_rate) {
    const fleet_attempt *newest =
        subject && self->attempt_count
            ? bsearch(&(fleet_attempt){subject, NULL, test, 0}, self->attempts, self->attempt_count,
                      sizeof *self->attempts, attempt_key_order)
            : NULL;
    return newest && newest_first(newest->started, started) < 0 &&
           (!(least_rate > 0) || newest->rate >= least_rate);
}

static bool is_repeated_later(const fleet *self, const fleet_place *place, uint64_t test,
                              double least_rate) {
    return tried_later(self, place->identity, test, place->started, least_rate) ||
           tried_later(self, place->slot, test, place->started, least_rate);
}

static int sample_key_order(const void *left, const void *right) {
    const fleet_sample *one = left, *other = right;
    return first_nonzero(by_address(one->place.identity, other->place.identity),
                         first_nonzero(by_address(one->likeness, other->likeness),
                                       by_address(one->peer, other->peer)));
}

/* Of two samples that are equally new, the slower comes first and is kept. */
static int sample_age_order(const void *left, const void *right) {
    const fleet_sample *one = left, *other = right;
    int order = sample_key_order(left, right);
    return order ? order
                 : first_nonzero(newest_first(one->place.started, other->place.started),
                                 (one->rate > other->rate) - (one->rate < other->rate));
}

static int sample_order(const void *left, const void *right) {
    const fleet_sample *one = left, *other = right;
    int order = fleet_name_order(one->group, other->group);
    if (!order)
        order = fleet_place_order(&one->place, &other->place);
    return order ? order : fleet_name_order(one->peer, other->peer);
}

static int setting_key_order(const void *left, const void *right) {
    const fleet_setting *one = left, *other = right;
    return first_nonzero(by_address(one->place.identity, other->place.identity),
                         by_address(one->name, other->name));
}

static int setting_age_order(const void *left, const void *right) {
    const fleet_setting *one = left, *other = right;
    int order = setting_key_order(left, right);
    return order ? order
                 : first_nonzero(newest_first(one->place.started, other->place.started),
                                 fleet_name_order(one->value, other->value));
}

static int setting_order(const void *left, const void *right) {
    const fleet_setting *one = left, *other = right;
    int order = first_nonzero(fleet_name_order(one->model, other->model),
                              first_nonzero(fleet_name_order(one->name, other->name),
                                            fleet_name_order(one->value, other->value)));
    return order ? order : fleet_place_order(&one->place, &other->place);
}

static int product_order(const void *left, const void *right) {
    const fleet_product *one = left, *other = right;
    return (one->recipe > other->recipe) - (one->recipe < other->recipe);
}

static int fault_order(const void *left, const void *right) {
    const fleet_fault *one = left, *other = right;
    return first_nonzero(fleet_place_order(&one->place, &other->place),
                         fleet_name_order(one->finding.message, other->finding.message));
}

static void drop_cleared_faults(fleet *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->fault_count; i++) {
        fleet_fault *fault = &self->faults[i];
        bool cleared = true;
        for (size_t j = 0; j < fault->test_count; j++)
            cleared = cleared && is_repeated_later(self, &fault->place, fault->tests[j],
                                                   fault->least_rates[j]);
        if (cleared)
            fault_clear(fault);
        else
            self->faults[kept++] = *fault;
    }
    self->fault_count = kept;
    sort(self->faults, kept, sizeof *self->faults, fault_order);
}

/* Tells whether another device has taken this one's slot, and this one has not been seen elsewhere
 * since. */
static bool is_retired(const fleet *self, const fleet_place *place) {
    const fleet_attempt *own =
        bsearch(&(fleet_attempt){place->identity, NULL, FLEET_ANY_TEST, 0}, self->attempts,
                self->attempt_count, sizeof *self->attempts, attempt_key_order);
    return own && tried_later(self, place->slot, FLEET_ANY_TEST, own->started, 0);
}

static void gather_repeats(fleet *self) {
    fleet_sample *samples = self->samples;
    sort(samples, self->sample_count, sizeof *samples, sample_age_order);
    self->repeats = xcalloc(self->sample_count, sizeof *self->repeats);
    for (size_t i = 0, first = 0; i < self->sample_count; i++) {
        if (sample_key_order(&samples[first], &samples[i]) != 0)
            first = i;
        self->repeats[i] = (fleet_repeat){samples[i].rate, clock_parse(samples[i].place.started)};
        samples[first].repeats = &self->repeats[first];
        samples[first].repeat_count++;
    }
}

void fleet_finish(fleet *self) {
    self->attempt_count = keep_first(self->attempts, self->attempt_count, sizeof *self->attempts,
                                     attempt_age_order, attempt_key_order);
    drop_cleared_faults(self);

    gather_repeats(self);
    size_t count = keep_first(self->samples, self->sample_count, sizeof *self->samples,
                              sample_age_order, sample_key_order);
    self->sample_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_retired(self, &self->samples[i].place))
            self->samples[self->sample_count++] = self->samples[i];
    sort(self->samples, self->sample_count, sizeof *self->samples, sample_order);

    count = keep_first(self->settings, self->setting_count, sizeof *self->settings,
                       setting_age_order, setting_key_order);
    self->setting_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_retired(self, &self->settings[i].place))
            self->settings[self->setting_count++] = self->settings[i];
    sort(self->settings, self->setting_count, sizeof *self->settings, setting_order);

    count = self->product_count;
    self->product_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_retired(self, &self->products[i].place))
            self->products[self->product_count++] = self->products[i];
    sort(self->products, self->product_count, sizeof *self->products, product_order);

    free(self->attempts);
    self->attempts = NULL;
    self->attempt_count = 0;
}

size_t fleet_group_end(const fleet *self, size_t first) {
    size_t end = first;
    while (end < self->sample_count && self->samples[end].group == self->samples[first].group)
        end++;
    return end;
}

finding *fleet_report(run *into, const char *host, const char *id, verdict outcome,
                      const char *kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = xformat_list(format, arguments);
    va_end(arguments);
    finding *added = run_add_finding(into, outcome, kind, id, "%s", message);
    xreplace(&added->host, host);
    free(message);
    return added;
}

void fleet_share_blame(finding *found, const fleet_place *place) {
    if (!place->is_job)
        return;
    char *message = xformat("%s: %s", place->host, found->message);
    free(found->message);
    found->message = message;
    if (!props_text(found->details, KEY_PEER)) {
        xreplace(&found->host, NULL);
        xreplace(&found->device, NULL);
    }
}
