#include "judge/trend/history.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/fleet/dates.h"
#include "record/field.h"

#include <stdlib.h>
#include <string.h>

history *trend_history_create(void) {
    history *self = xcalloc(1, sizeof *self);
    self->now = dates_now();
    self->texts = text_pool_create();
    self->case_places = json_object();
    require_zero(pthread_mutex_init(&self->lock, NULL), "pthread_mutex_init");
    return self;
}

void trend_history_destroy(history *self) {
    for (size_t i = 0; i < self->visit_count; i++)
        free(self->visits[i].figures);
    for (size_t i = 0; i < self->case_count; i++) {
        free(self->cases[i]->title);
        json_decref(self->cases[i]->fields);
        free(self->cases[i]);
    }
    free(self->visits);
    free((void *)self->cases);
    free(self->undated);
    text_pool_destroy(self->texts);
    json_decref(self->case_places);
    require_zero(pthread_mutex_destroy(&self->lock), "pthread_mutex_destroy");
    free(self);
}

int trend_name_order(const char *one, const char *other) {
    return one == other ? 0 : strverscmp(one ? one : "", other ? other : "");
}

static int visit_order(const void *left, const void *right) {
    const trend_visit *one = left, *other = right;
    int order = trend_name_order(one->identity, other->identity);
    if (!order)
        order = number_order(one->started, other->started);
    if (!order)
        order = (one->fingerprint > other->fingerprint) - (one->fingerprint < other->fingerprint);
    if (!order)
        order = trend_name_order(one->file, other->file);
    return order ? order : other->leads_run - one->leads_run;
}

static void drop_copies(history *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->visit_count; i++) {
        const trend_visit *each = &self->visits[i], *last = &self->visits[kept ? kept - 1 : 0];
        if (kept && each->identity == last->identity && each->started == last->started &&
            each->fingerprint == last->fingerprint) {
            self->copy_count += each->leads_run;
            free(each->figures);
        } else {
            self->run_count += each->leads_run;
            self->visits[kept++] = *each;
        }
    }
    self->visit_count = kept;
}

static int undated_order(const void *left, const void *right) {
    const undated_run *one = left, *other = right;
    int order = (int)other->verdict - (int)one->verdict;
    if (!order)
        order = trend_name_order(one->file, other->file);
    if (!order)
        order = trend_name_order(one->host, other->host);
    return order ? order : trend_name_order(one->started, other->started);
}

static int title_order(const trend_case *one, const trend_case *other) {
    int order = trend_name_order(one->model, other->model);
    return order ? order : trend_name_order(one->title, other->title);
}

static int by_title(const void *left, const void *right) {
    const trend_case *one = *(trend_case *const *)left, *other = *(trend_case *const *)right;
    int order = title_order(one, other);
    return order ? order : trend_name_order(one->key, other->key);
}

/* Adds to each of these equal titles the fields that its case does not share with all the rest. */
static void tell_apart(trend_case **cases, size_t count) {
    json_t *common = json_copy(cases[0]->fields), *value;
    const char *name;
    for (size_t i = 1; i < count; i++)
        json_object_foreach (cases[0]->fields, name, value)
            if (!json_equal(value, json_object_get(cases[i]->fields, name)))
                json_object_del(common, name);
    for (size_t i = 0; i < count; i++) {
        json_object_foreach (common, name, value)
            json_object_del(cases[i]->fields, name);
        char *phrases = field_phrases(cases[i]->fields);
        text_append(&cases[i]->title, ", ", *phrases ? phrases : NULL);
        free(phrases);
    }
    json_decref(common);
}

static void name_cases(history *self) {
    qsort((void *)self->cases, self->case_count, sizeof *self->cases, by_title);
    for (size_t first = 0, end = 0; first < self->case_count; first = end) {
        for (; end < self->case_count && !title_order(self->cases[first], self->cases[end]); end++)
            self->cases[end]->number = end;
        tell_apart(self->cases + first, end - first);
    }
}

void trend_history_finish(history *self) {
    if (self->visit_count)
        qsort(self->visits, self->visit_count, sizeof *self->visits, visit_order);
    drop_copies(self);
    if (self->undated_count)
        qsort(self->undated, self->undated_count, sizeof *self->undated, undated_order);
    if (self->case_count)
        name_cases(self);
}
