/* Copies what a history keeps of one run. All but the last step is done without the lock. */
#include "judge/trend/history.h"

#include "base/alloc.h"
#include "base/random.h"
#include "base/text.h"
#include "judge/fleet/dates.h"
#include "judge/likeness.h"
#include "judge/node/evidence.h"
#include "record/field.h"
#include "record/hosts.h"
#include "thread/lock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HOSTS_NAMED = 4 }; /* in the name of a job */

typedef struct keyed_result {
    char *key;
    const result *measured;
} keyed_result;

/* A draft is a visit whose texts still belong to the run. */
typedef struct draft {
    trend_visit visit;
    char *identity, *fault;
    keyed_result *results;
    size_t result_count;
} draft;

typedef struct intake {
    const run *record;
    const char *host;
    char *job; /* names the hosts of a job, or is NULL for the run of one host */
    draft *drafts;
    size_t count;
} intake;

static void read_counters(const json_t *reading, double *counts) {
    double corrected = props_real(reading, KEY_REMAPPED_CORRECTED);
    double uncorrected = props_real(reading, KEY_REMAPPED_UNCORRECTED);
    counts[COUNTER_CORRECTED] = props_real(reading, KEY_ECC_CORRECTED);
    counts[COUNTER_UNCORRECTED] = props_real(reading, KEY_ECC_UNCORRECTED);
    counts[COUNTER_ROWS] = fmax(corrected + uncorrected, fmax(corrected, uncorrected));
    counts[COUNTER_PAGES] = props_real(reading, KEY_RETIRED_PAGES);
}

/* Returns the draft for a device, or for the host itself if `id` is NULL. The pointer lasts until
 * the next call. */
static draft *draft_of(intake *self, const char *host, const char *id) {
    for (size_t i = self->count; i-- > 0;)
        if (!trend_name_order(self->drafts[i].visit.id, id) &&
            !trend_name_order(self->drafts[i].visit.host, host))
            return &self->drafts[i];
    bool is_here = id && strcmp(host, self->host) == 0;
    const json_t *entry = is_here ? run_device(self->record, id) : NULL;
    const json_t *health = is_here ? evidence_health(self->record, id) : NULL;
    const char *uuid = props_text(entry, KEY_UUID);
    self->drafts = xgrow(self->drafts, self->count, sizeof *self->drafts);
    draft *added = &self->drafts[self->count++];
    *added = (draft){.visit = {.host = host,
                               .id = id,
                               .model = props_text(entry, KEY_NAME),
                               .serial = props_text(entry, KEY_SERIAL),
                               .driver = props_text(entry, KEY_DRIVER),
                               .is_job = host == self->job},
                     .identity = xstrdup(uuid ? uuid : host)};
    text_append(&added->identity, " ", uuid ? NULL : id);
    read_counters(json_object_get(health, KEY_BEFORE), added->visit.before);
    read_counters(json_object_get(health, KEY_AFTER), added->visit.after);
    return added;
}

static void note_fault(draft *into, verdict outcome, const char *kind, const char *message) {
    if (outcome <= into->visit.verdict)
        return;
    into->visit.verdict = outcome;
    into->visit.fault_kind = kind;
    xreplace(&into->fault, message ? message : "no reason given");
}

static const char *kind_of(verdict outcome) {
    return outcome == VERDICT_WRONG ? "wrong" : outcome == VERDICT_FAIL ? "health" : "missing";
}

static void gather_faults(intake *self) {
    const run *record = self->record;
    verdict explained = VERDICT_WARN;
    for (size_t i = 0; i < record->finding_count; i++) {
        const finding *found = record->findings[i];
        if (found->verdict <= VERDICT_WARN)
            continue;
        const char *host = self->job ? finding_blamed_host(record, found) : self->host;
        note_fault(host ? draft_of(self, host, found->device) : draft_of(self, self->job, NULL),
                   found->verdict, found->kind, found->message);
        explained = found->verdict > explained ? found->verdict : explained;
    }
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        verdict outcome = each->status == RESULT_WRONG ? VERDICT_WRONG : VERDICT_INCOMPLETE;
        if (each->status == RESULT_OK || each->status == RESULT_SKIPPED ||
            (self->job && outcome <= explained))
            continue;
        note_fault(self->job ? draft_of(self, self->job, NULL)
                             : draft_of(self, self->host, each->device),
                   outcome, kind_of(outcome), each->reason);
        explained = outcome > explained ? outcome : explained;
    }
    if (record->verdict > explained)
        note_fault(draft_of(self, self->job ? self->job : self->host, NULL), record->verdict,
                   kind_of(record->verdict), record->summary);
}

/* The rate of a job on several hosts belongs to no one device, so it is left out. */
static void gather_results(intake *self) {
    for (size_t i = 0; !self->job && i < self->record->result_count; i++) {
        const result *each = self->record->results[i];
        if (each->status == RESULT_SKIPPED || !each->device)
            continue;
        draft *into = draft_of(self, self->host, each->device);
        if (!result_has_rate(each) || !result_is_speed_test(each) || !(result_speed(each) > 0))
            continue;
        into->results = xgrow(into->results, into->result_count, sizeof *into->results);
        into->results[into->result_count++] =
            (keyed_result){likeness_demand_key(self->record, each), each};
    }
}

static int by_key_and_speed(const void *left, const void *right) {
    const keyed_result *one = left, *other = right;
    int order = strcmp(one->key, other->key);
    return order ? order : number_order(result_speed(one->measured), result_speed(other->measured));
}

/* Of a run's like results, such as its copies to each peer, only the middle one is kept. So one bad
 * peer does not make all the others look worse. Rates by a timer that is in doubt are kept apart,
 * or the first sound run would look like a loss. */
static void keep_middle_results(const run *record, draft *self) {
    if (!self->result_count)
        return;
    bool is_doubtful = evidence_timer_in_doubt(record, self->visit.id);
    qsort(self->results, self->result_count, sizeof *self->results, by_key_and_speed);
    size_t kept = 0;
    for (size_t first = 0, end; first < self->result_count; first = end) {
        char *key = self->results[first].key;
        for (end = first + 1; end < self->result_count && !strcmp(self->results[end].key, key);)
            free(self->results[end++].key);
        text_append(&key, " ", is_doubtful ? "in doubt" : NULL);
        self->results[kept++] = (keyed_result){key, self->results[(first + end) / 2].measured};
    }
    self->result_count = kept;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    for (; text && *text; text++)
        hash = hash * 131 + (unsigned char)*text;
    return random_mix64(hash + 1);
}

/* Only the leading digits count, since a copy may have been written with fewer. */
static uint64_t hash_number(uint64_t hash, double number) {
    int exponent = 0;
    double digits = isfinite(number) ? frexp(number, &exponent) * 0x1p24 : 0.5;
    return random_mix64(hash + (uint64_t)(int64_t)(2 * digits) * 4096 + (uint64_t)exponent);
}

static void complete(const run *record, draft *self) {
    keep_middle_results(record, self);
    trend_visit *visit = &self->visit;
    const char *const texts[] = {visit->host,   visit->id,         visit->model, visit->serial,
                                 visit->driver, visit->fault_kind, self->fault};
    uint64_t hash = visit->verdict;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = hash_text(hash, texts[i]);
    for (counter_kind i = 0; i < COUNTER_COUNT; i++)
        hash = hash_number(hash_number(hash, visit->before[i]), visit->after[i]);
    visit->figure_count = self->result_count;
    visit->figures = xcalloc(self->result_count, sizeof *visit->figures);
    for (size_t i = 0; i < self->result_count; i++) {
        const result *each = self->results[i].measured;
        trend_figure *figure = &visit->figures[i];
        *figure = (trend_figure){
            .rate = result_speed(each),
            .degrees = (float)props_real(each->sensors, KEY_TEMPERATURE_C),
            .watts = (float)props_real(each->sensors, KEY_POWER_W),
            .seconds = (float)((double)each->iterations * each->seconds.mean),
            .cause = cause_find(record, each, result_speed(each), NAN).cause,
        };
        hash = hash_number(hash_number(hash_text(hash, self->results[i].key), figure->rate),
                           figure->degrees);
    }
    visit->fingerprint = hash;
}

/* The fields are sorted, so that they do not depend on which file was read first. */
static json_t *fields_of(const run *record, const result *measured) {
    json_t *params = likeness_params(record, measured);
    char *sorted = json_dumps(params, JSON_SORT_KEYS);
    json_decref(params);
    params = json_loads(sorted, 0, NULL);
    json_t *fields = field_fold(measured->benchmark, params);
    props_set_text(fields, KEY_ENGINE, measured->engine);
    props_set_bool(fields, "above_its_peak", evidence_timer_in_doubt(record, measured->device));
    if (props_bool(measured->details, KEY_OLD_BLAS_KERNEL))
        props_set_text(fields, KEY_LIBRARY, measured->library);
    json_decref(params);
    free(sorted);
    return fields;
}

static const trend_case *case_of(history *self, const run *record, const keyed_result *keyed) {
    int64_t place = props_int(self->case_places, keyed->key, -1);
    const char *model = props_text(likeness_device(record, keyed->measured), KEY_NAME);
    if (place >= 0) {
        trend_case *known = self->cases[place];
        /* Of a model's spellings, the same one is kept whichever file was read first. */
        if (trend_name_order(model, known->model) > 0)
            known->model = text_pool_intern(self->texts, model);
        return known;
    }
    trend_case *added = xmalloc(sizeof *added);
    *added = (trend_case){.key = text_pool_intern(self->texts, keyed->key),
                          .model = text_pool_intern(self->texts, model),
                          .unit = text_pool_intern(self->texts, keyed->measured->unit),
                          .title = likeness_group_title(keyed->measured),
                          .fields = fields_of(record, keyed->measured)};
    props_set_int(self->case_places, keyed->key, (int64_t)self->case_count);
    self->cases = xgrow((void *)self->cases, self->case_count, sizeof *self->cases);
    self->cases[self->case_count++] = added;
    return added;
}

static void store(history *self, const run *record, const draft *from) {
    trend_visit visit = from->visit;
    visit.identity = from->identity;
    visit.fault = from->fault;
    const char **const texts[] = {&visit.identity, &visit.host,   &visit.id,
                                  &visit.model,    &visit.serial, &visit.driver,
                                  &visit.file,     &visit.fault,  &visit.fault_kind};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = text_pool_intern(self->texts, *texts[i]);
    for (size_t i = 0; i < from->result_count; i++)
        visit.figures[i].what = case_of(self, record, &from->results[i]);
    self->visits = xgrow(self->visits, self->visit_count, sizeof *self->visits);
    self->visits[self->visit_count++] = visit;
}

static void add_undated(history *self, const run *record, const char *file) {
    lock_take(&self->lock);
    self->undated = xgrow(self->undated, self->undated_count, sizeof *self->undated);
    self->undated[self->undated_count++] = (undated_run){
        text_pool_intern(self->texts, file), text_pool_intern(self->texts, run_host(record)),
        text_pool_intern(self->texts, record->started), record->verdict};
    lock_drop(&self->lock);
}

static void intake_clear(intake *self) {
    for (draft *each = self->drafts; self->count-- > 0; each++) {
        for (size_t i = 0; i < each->result_count; i++)
            free(each->results[i].key);
        free(each->results);
        free(each->identity);
        free(each->fault);
    }
    free(self->drafts);
    free(self->job);
}

void trend_history_add(void *into, const run *record, const char *file) {
    history *self = into;
    if (run_is_dry(record))
        return;
    double started = dates_credible_start(record, self->now);
    if (isnan(started)) {
        add_undated(self, record, file);
        return;
    }
    intake state = {.record = record, .host = run_host(record) ? run_host(record) : file};
    if (run_spans_hosts(record)) {
        json_t *hosts = run_job_hosts(record);
        char *names = hosts_phrase(hosts, MOST_HOSTS_NAMED);
        state.job = xformat("the job on %s", names);
        free(names);
        json_decref(hosts);
    }
    gather_results(&state);
    gather_faults(&state);
    for (size_t i = 0; i < state.count; i++) {
        state.drafts[i].visit.started = started;
        state.drafts[i].visit.file = file;
        state.drafts[i].visit.leads_run = i == 0;
        complete(record, &state.drafts[i]);
    }
    lock_take(&self->lock);
    self->job_count += state.job != NULL;
    for (size_t i = 0; i < state.count; i++)
        store(self, record, &state.drafts[i]);
    lock_drop(&self->lock);
    intake_clear(&state);
}
