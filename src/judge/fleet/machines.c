#include "judge/fleet/machines.h"

#include "base/alloc.h"
#include "judge/fleet/order.h"
#include "judge/node/summary.h"

#include <strings.h>

/* These are the sightings that have a slot, ordered by run and then by slot. */
typedef struct cards {
    fleet_place *items;
    size_t count;
} cards;

static int run_order(const void *left, const void *right) {
    const fleet_place *one = left, *other = right;
    return first_nonzero(ORDER_OF(one->run, other->run), by_address(one->slot, other->slot));
}

/* Of two sightings that are equally new, the names decide, so the order of the files does not. */
static int age_order(const fleet *all, const fleet_place *one, const fleet_place *other) {
    int order = newest_first(one->started, other->started);
    if (!order)
        order = fleet_place_order(one, other);
    return order ? order : fleet_name_order(all->runs[one->run].file, all->runs[other->run].file);
}

static int slot_and_card_order(const void *left, const void *right, void *all) {
    const fleet_place *one = left, *other = right;
    int order = first_nonzero(by_address(one->slot, other->slot),
                              by_address(one->identity, other->identity));
    return order ? order : age_order(all, one, other);
}

static size_t machine_of(const fleet *all, const fleet_place *place) {
    return all->runs[place->run].machine;
}

static int slot_and_age_order(const void *left, const void *right, void *all) {
    const fleet_place *one = left, *other = right;
    int order = by_address(one->slot, other->slot);
    return order ? order : age_order(all, one, other);
}

static int identity_order(const void *left, const void *right) {
    return by_address(((const fleet_place *)left)->identity,
                      ((const fleet_place *)right)->identity);
}

static int identity_and_age_order(const void *left, const void *right, void *all) {
    int order = identity_order(left, right);
    return order ? order : age_order(all, left, right);
}

/* One card in common could have been moved from one machine to the other, so it is enough only if
 * the runs have no more than two slots in common. */
static bool have_same_cards(const cards *seen, uint32_t one, uint32_t other) {
    size_t common = 0, same = 0, size = sizeof *seen->items;
    size_t at = lower_bound(&(fleet_place){.run = one}, seen->items, seen->count, size, run_order);
    for (; at < seen->count && seen->items[at].run == one; at++) {
        fleet_place key = {.run = other, .slot = seen->items[at].slot};
        const fleet_place *found = bsearch(&key, seen->items, seen->count, size, run_order);
        common += found != NULL;
        same += found && found->identity == seen->items[at].identity;
    }
    return same >= 2 || (same == 1 && common <= 2);
}

/* While the machines are being joined, a run's number is one more than the index of another run of
 * its machine. Following those leads to a run that names itself. */
static size_t root_of(fleet_run *runs, size_t index) {
    while (runs[index].machine != index + 1) {
        runs[index].machine = runs[runs[index].machine - 1].machine;
        index = runs[index].machine - 1;
    }
    return index;
}

/* Joins each run with the next one that had one of its cards in the same slot. */
static void join_runs(fleet *self, const cards *seen) {
    cards by_run = {xcalloc(seen->count, sizeof *seen->items), seen->count};
    memcpy(by_run.items, seen->items, seen->count * sizeof *seen->items);
    sort(by_run.items, by_run.count, sizeof *by_run.items, run_order);
    qsort_r(seen->items, seen->count, sizeof *seen->items, slot_and_card_order, self);
    for (size_t i = 0; i < seen->count; i++)
        self->runs[seen->items[i].run].machine = seen->items[i].run + 1;
    for (size_t i = 1; i < seen->count; i++) {
        const fleet_place *one = &seen->items[i - 1], *other = one + 1;
        if (one->slot != other->slot || one->identity != other->identity)
            continue;
        size_t root = root_of(self->runs, one->run), other_root = root_of(self->runs, other->run);
        if (root != other_root && have_same_cards(&by_run, one->run, other->run))
            self->runs[root].machine = other_root + 1;
    }
    for (size_t i = 0; i < self->run_count; i++)
        if (self->runs[i].machine)
            self->runs[i].machine = root_of(self->runs, i) + 1;
    free(by_run.items);
}

/* Of several pairs under one name, the first in natural order is kept. */
static void note_shared_name(fleet *self, const fleet_place *one, const fleet_place *other) {
    char *pair = xformat("%s in %s, and %s in %s", one->identity, self->runs[one->run].file,
                         other->identity, self->runs[other->run].file);
    const char *known = props_text(self->shared_names, one->host);
    if (!known || fleet_name_order(pair, known) < 0)
        props_set_text(self->shared_names, one->host, pair);
    free(pair);
}

static void find_shared_names(fleet *self, const cards *seen) {
    for (size_t i = 1; i < seen->count; i++) {
        const fleet_place *newer = &seen->items[i - 1], *older = newer + 1;
        if (newer->slot == older->slot && newer->identity != older->identity &&
            machine_of(self, newer) != machine_of(self, older))
            note_shared_name(self, older, newer);
    }
}

static int seat_order(const void *left, const void *right, void *all) {
    const fleet_place *one = left, *other = right;
    int order = first_nonzero(by_address(one->slot, other->slot),
                              ORDER_OF(machine_of(all, one), machine_of(all, other)));
    return order ? order : age_order(all, one, other);
}

static int replacement_order(const void *left, const void *right) {
    return identity_order(&((const fleet_replacement *)left)->old,
                          &((const fleet_replacement *)right)->old);
}

/* A card is replaced if another one was seen in its slot after it was last seen anywhere. A card
 * with a sighting of unknown date may have been seen since. */
static void find_replacements(fleet *self, const cards *seen, const json_t *undated) {
    qsort_r(seen->items, seen->count, sizeof *seen->items, seat_order, self);
    for (const fleet_place *each = seen->items, *holder = each; each < seen->items + seen->count;
         each++) {
        if (each->slot != holder->slot || machine_of(self, each) != machine_of(self, holder))
            holder = each;
        if (each->identity == holder->identity || props_bool(undated, each->identity) ||
            machines_find(self, each->identity)->run != each->run ||
            !fleet_is_later(self, holder->run, each->run))
            continue;
        self->replacements =
            xgrow(self->replacements, self->replacement_count, sizeof *self->replacements);
        self->replacements[self->replacement_count++] = (fleet_replacement){*each, *holder};
    }
    sort(self->replacements, self->replacement_count, sizeof *self->replacements,
         replacement_order);
}

static void keep_newest_sightings(fleet *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->sighting_count; i++) {
        const fleet_place *each = &self->sightings[i];
        if ((kept == 0 || self->sightings[kept - 1].identity != each->identity) &&
            !machines_is_replaced(self, each->identity))
            self->sightings[kept++] = *each;
    }
    self->sighting_count = kept;
}

void machines_identify(fleet *self) {
    if (self->sighting_count == 0)
        return;
    cards seen = {xcalloc(self->sighting_count, sizeof *seen.items), 0};
    json_t *undated = json_object();
    for (const fleet_place *each = self->sightings; each < self->sightings + self->sighting_count;
         each++) {
        if (each->slot)
            seen.items[seen.count++] = *each;
        if (!*each->started)
            props_set_bool(undated, each->identity, true);
    }
    join_runs(self, &seen);
    qsort_r(seen.items, seen.count, sizeof *seen.items, slot_and_age_order, self);
    find_shared_names(self, &seen);
    qsort_r(self->sightings, self->sighting_count, sizeof *self->sightings, identity_and_age_order,
            self);
    find_replacements(self, &seen, undated);
    keep_newest_sightings(self);
    json_decref(undated);
    free(seen.items);
}

/* RFC 6761 reserves the name localhost for every machine's own use. */
bool machines_name_is_enough(const fleet *self, const char *host) {
    size_t length = strcspn(host, ".");
    bool is_localhost =
        length == strlen("localhost") && strncasecmp(host, "localhost", length) == 0;
    return !is_localhost && !json_object_get(self->shared_names, host);
}

bool machines_are_same(const fleet *self, const char *host, uint32_t one, uint32_t other) {
    const fleet_run *first = &self->runs[one], *second = &self->runs[other];
    /* A job's run describes only the machine of its rank 0. */
    bool describe_it = first->host == host && second->host == host;
    if (describe_it && first->machine && second->machine)
        return first->machine == second->machine;
    if (describe_it && first->cpu && second->cpu && first->cpu != second->cpu)
        return false;
    return machines_name_is_enough(self, host);
}

const fleet_place *machines_find(const fleet *self, const char *identity) {
    size_t at = lower_bound(&(fleet_place){.identity = identity}, self->sightings,
                            self->sighting_count, sizeof *self->sightings, identity_order);
    return at < self->sighting_count && self->sightings[at].identity == identity
               ? &self->sightings[at]
               : NULL;
}

bool machines_is_replaced(const fleet *self, const char *identity) {
    return self->replacement_count &&
           bsearch(&(fleet_replacement){.old.identity = identity}, self->replacements,
                   self->replacement_count, sizeof *self->replacements, replacement_order);
}

char *machines_tell_apart(const fleet *self, const fleet_place *place) {
    if (!json_object_get(self->shared_names, place->host))
        return xstrdup("");
    const char *file = self->runs[place->run].file;
    return place->slot ? xformat(" (%s in %s)", place->identity, file) : xformat(" (in %s)", file);
}

void machines_tell_row_apart(const fleet *self, const fleet_place *place, json_t *row) {
    if (json_object_get(self->shared_names, place->host))
        props_set_text(row, KEY_FILE, self->runs[place->run].file);
}

void machines_report(const fleet *self, run *into) {
    const char *host;
    json_t *pair;
    json_object_foreach (self->shared_names, host, pair) {
        finding *added = fleet_report(into, host, NULL, VERDICT_WARN, "config",
                                      "several machines seem to share the name %s: one slot holds "
                                      "%s, and no other card shows "
                                      "that the machine is the same. Give each machine its own "
                                      "name; or, if all its cards were "
                                      "replaced, remove the older files",
                                      host, json_string_value(pair));
        summary_set_brief(added, "several machines share this name");
        props_set_text(added->details, KEY_CAUSE, "shared_name");
    }
}
