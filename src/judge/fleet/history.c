#include "judge/fleet/history.h"

#include "base/alloc.h"
#include "base/units.h"
#include "judge/fleet/absent_gpus.h"
#include "judge/fleet/attempts.h"
#include "judge/fleet/machines.h"
#include "judge/fleet/order.h"
#include "judge/thresholds.h"

/* This says who has met all the demands that a run made in one place. */
typedef struct fate {
    bool met_by_itself;
    bool met_by_others; /* Other cards in the same slots have met what the subjects have not. */
    uint32_t run;       /* the newest run that met one of them */
    const char *shortfall;
} fate;

/* Returns the place of a card that has been moved to another host or slot since, or NULL. */
static const fleet_place *moved_to(const fleet *self, const fleet_place *place) {
    const fleet_place *now = place->slot ? machines_find(self, place->identity) : NULL;
    return now && now->slot != place->slot && fleet_is_later(self, now->run, place->run) ? now
                                                                                         : NULL;
}

static fate fate_of(const fleet *self, const fleet_place *place, const fleet_demand *demands,
                    size_t count) {
    fate found = {.met_by_itself = true, .met_by_others = true, .run = place->run};
    /* Thousands of machines of one name have the same slots, so those are searched only if needed.
     */
    bool has_left = machines_is_replaced(self, place->identity) || moved_to(self, place);
    for (const fleet_demand *each = demands; each < demands + count; each++) {
        answer own = attempts_find(self, place, each->subject, &each->task), any = own;
        if (!own.attempt && each->slot && (has_left || !each->subject))
            any = attempts_find(self, place, each->slot, &each->task);
        found.met_by_itself &= own.attempt || (any.attempt && !each->subject);
        found.met_by_others &= any.attempt != NULL;
        if (any.attempt && self->runs[any.attempt->run].started > self->runs[found.run].started)
            found.run = any.attempt->run;
        if (!any.attempt && !found.shortfall)
            found.shortfall = own.shortfall ? own.shortfall : any.shortfall;
    }
    return found;
}

static void relocate(fleet_place *place, const fleet_place *now) {
    place->host = now->host;
    place->id = now->id;
    place->slot = now->slot;
}

static void add_cleared(fleet *self, const fleet_fault *fault, const fate *found) {
    self->cleared = xgrow(self->cleared, self->cleared_count, sizeof *self->cleared);
    fleet_fault *added = &self->cleared[self->cleared_count++];
    *added = *fault;
    added->cleared_by = found->run;
    added->is_of_replaced_card = !found->met_by_itself;
}

/* The fault may be the card's, so it goes with the card to its new place. */
static void add_moved_fault(fleet *self, fleet_fault fault, const fleet_place *now) {
    finding found = fault.finding;
    found.message = xformat("%s (found when this GPU was %s of %s)", found.message, fault.place.id,
                            fault.place.host);
    found.host = (char *)now->host;
    found.device = (char *)now->id;
    relocate(&fault.place, now);
    fleet_add_fault(self, fault.place, &found)->why_it_stands = fault.why_it_stands;
    free(found.message);
}

static const char *why_it_stands(const fleet *self, const fleet_fault *fault, const fate *found) {
    const fleet_place *newest = machines_find(self, fault->place.identity);
    bool was_seen_since = newest ? fleet_is_later(self, newest->run, fault->place.run)
                                 : machines_is_replaced(self, fault->place.identity);
    if (found->shortfall || was_seen_since)
        return found->shortfall ? found->shortfall : "did not pass the same cases";
    const fleet_place *host = machines_find(self, fault->place.host);
    return host && fleet_is_later(self, host->run, fault->place.run) &&
                   !machines_are_same(self, host->host, host->run, fault->place.run)
               ? ATTEMPTS_OTHER_MACHINE
               : NULL;
}

static int fault_order(const void *left, const void *right) {
    const fleet_fault *one = left, *other = right;
    int order = first_nonzero(fleet_place_order(&one->place, &other->place),
                              newest_first(one->place.started, other->place.started));
    if (!order)
        order = first_nonzero(fleet_name_order(one->finding.message, other->finding.message),
                              ORDER_OF(other->finding.verdict, one->finding.verdict));
    return order ? order
                 : fleet_name_order(props_text(one->finding.details, KEY_FILE),
                                    props_text(other->finding.details, KEY_FILE));
}

static void settle_faults(fleet *self) {
    fleet_fault *faults = self->faults;
    size_t count = self->fault_count;
    self->faults = NULL;
    self->fault_count = 0;
    for (fleet_fault *each = faults; count > 0; each++, count--) {
        fate found = fate_of(self, &each->place, each->demands, each->demand_count);
        if (found.met_by_itself ||
            (found.met_by_others && machines_is_replaced(self, each->place.identity))) {
            add_cleared(self, each, &found);
            continue;
        }
        each->why_it_stands = why_it_stands(self, each, &found);
        const fleet_place *now = moved_to(self, &each->place);
        if (now)
            add_moved_fault(self, *each, now);
        if (now && found.met_by_others) {
            add_cleared(self, each, &found);
        } else {
            self->faults = xgrow(self->faults, self->fault_count, sizeof *self->faults);
            self->faults[self->fault_count++] = *each;
        }
    }
    free(faults);
}

static int sample_key_order(const void *left, const void *right) {
    const fleet_sample *one = left, *other = right;
    return first_nonzero(by_address(one->place.identity, other->place.identity),
                         first_nonzero(by_address(one->likeness, other->likeness),
                                       by_address(one->peer, other->peer)));
}

/* Of two samples that are equally new, the slower comes first. */
static int sample_age_order(const void *left, const void *right) {
    const fleet_sample *one = left, *other = right;
    int order = sample_key_order(left, right);
    if (!order)
        order = first_nonzero(newest_first(one->place.started, other->place.started),
                              ORDER_OF(one->rate, other->rate));
    return order ? order
                 : first_nonzero(fleet_place_order(&one->place, &other->place),
                                 fleet_name_order(one->group, other->group));
}

static int sample_order(const void *left, const void *right) {
    const fleet_sample *one = left, *other = right;
    int order = fleet_name_order(one->group, other->group);
    if (!order)
        order = fleet_place_order(&one->place, &other->place);
    return order ? order : fleet_name_order(one->peer, other->peer);
}

static bool is_weaker(const fleet_sample *one, const fleet_sample *other) {
    return effort_is_weaker(&one->task.effort, &other->task.effort);
}

/* Writes the rates of the runs, and returns how many there are. A copy of a file adds none. */
static size_t list_repeats(const fleet *self, const fleet_sample *samples, size_t count,
                           const fleet_sample *hardest, fleet_repeat *repeats) {
    size_t listed = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || samples[i].place.started != samples[i - 1].place.started ||
            samples[i].rate != samples[i - 1].rate)
            repeats[listed++] =
                (fleet_repeat){samples[i].rate, self->runs[samples[i].place.run].started,
                               is_weaker(&samples[i], hardest)};
    return listed;
}

/* A low rate is a fault that only a comparison may have seen, so it is listed like the others. */
static void add_cleared_rate(fleet *self, const fleet_sample *slow, const fate *found, double now) {
    const json_t *group = json_object_get(self->groups, slow->group);
    const char *unit = props_text(group, KEY_UNIT);
    finding low = {.verdict = VERDICT_FAIL, .kind = "slow", .device = (char *)slow->place.id};
    low.message =
        xformat("%s: %s, which is %.0f%% under its present rate", props_text(group, KEY_CASE),
                format_rate(slow->rate, unit).text, 100 * (1 - slow->rate / now));
    fleet_fault *fault = fleet_add_fault(self, slow->place, &low);
    add_cleared(self, fault, found);
    self->fault_count--;
    free(low.message);
}

/* Takes the samples of one device and case, the newest first. The slowest of those that stand is
 * the one that counts. Returns NULL if none stands, as for a card that was replaced. `hardest`
 * gets the slowest of the hardest that stand. */
static const fleet_sample *choose_sample(fleet *self, fleet_sample *samples, size_t count,
                                         const fleet_sample **hardest) {
    const fleet_sample *chosen = NULL, *slowest_past = NULL;
    fate past = {0};
    bool is_replaced = machines_is_replaced(self, samples->place.identity);
    for (fleet_sample *each = samples; each < samples + count; each++) {
        fleet_demand demand = {each->place.identity, each->place.slot, each->task};
        fate found = fate_of(self, &each->place, &demand, 1);
        /* The newest stays even if a harder run has passed since, which was of another group. */
        if (is_replaced ? found.met_by_others : found.met_by_itself && each > samples) {
            if (!slowest_past || each->rate < slowest_past->rate) {
                slowest_past = each;
                past = found;
            }
            continue;
        }
        const fleet_place *now = found.met_by_others ? moved_to(self, &each->place) : NULL;
        if (now)
            relocate(&each->place, now);
        if (!chosen || is_weaker(*hardest, each) ||
            (!is_weaker(each, *hardest) && each->rate < (*hardest)->rate))
            *hardest = each;
        if (!chosen || each->rate < chosen->rate)
            chosen = each;
    }
    if (chosen && slowest_past && slowest_past->rate < LIKE_FAIL_SHARE * chosen->rate)
        add_cleared_rate(self, slowest_past, &past, chosen->rate);
    return chosen;
}

static void settle_samples(fleet *self) {
    fleet_sample *samples = self->samples;
    size_t count = self->sample_count;
    sort(samples, count, sizeof *samples, sample_age_order);
    self->repeats = xcalloc(count, sizeof *self->repeats);
    self->sample_count = 0;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && sample_key_order(&samples[first], &samples[end]) == 0;)
            end++;
        const fleet_sample *hardest = NULL;
        const fleet_sample *chosen = choose_sample(self, samples + first, end - first, &hardest);
        if (!chosen)
            continue;
        fleet_sample kept = *chosen;
        kept.repeats = self->repeats + first;
        kept.repeat_count =
            list_repeats(self, samples + first, end - first, hardest, self->repeats + first);
        if (hardest != chosen) {
            kept.hardest = xcalloc(1, sizeof *kept.hardest);
            *kept.hardest = *hardest;
            kept.hardest->group = kept.group;
            kept.hardest->repeats = kept.repeats;
            kept.hardest->repeat_count = kept.repeat_count;
        }
        samples[self->sample_count++] = kept;
    }
    sort(samples, self->sample_count, sizeof *samples, sample_order);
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

/* A setting is a state and not a fault, so the newest one counts. */
static void settle_settings(fleet *self) {
    fleet_setting *settings = self->settings;
    sort(settings, self->setting_count, sizeof *settings, setting_age_order);
    size_t kept = 0;
    for (size_t i = 0; i < self->setting_count; i++)
        if ((kept == 0 || setting_key_order(&settings[kept - 1], &settings[i]) != 0) &&
            !machines_is_replaced(self, settings[i].place.identity))
            settings[kept++] = settings[i];
    self->setting_count = kept;
    sort(settings, kept, sizeof *settings, setting_order);
}

static int product_order(const void *left, const void *right) {
    return ORDER_OF(((const fleet_product *)left)->recipe, ((const fleet_product *)right)->recipe);
}

static void settle_products(fleet *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->product_count; i++)
        if (!machines_is_replaced(self, self->products[i].place.identity))
            self->products[kept++] = self->products[i];
    self->product_count = kept;
    sort(self->products, kept, sizeof *self->products, product_order);
}

void history_settle(fleet *self) {
    for (size_t i = 0; i < self->sighting_count; i++)
        props_set_bool(self->hosts, self->sightings[i].host, true);
    absent_gpus_add_faults(self);
    machines_identify(self);
    attempts_prepare(self);
    settle_faults(self);
    settle_samples(self);
    sort(self->faults, self->fault_count, sizeof *self->faults, fault_order);
    sort(self->cleared, self->cleared_count, sizeof *self->cleared, fault_order);
    settle_settings(self);
    settle_products(self);
    free(self->attempts);
    self->attempts = NULL;
    self->attempt_count = 0;
}
