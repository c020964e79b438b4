/* Reports the devices whose outputs differ, in any bit, from those of the majority. A poll is held
 * for each recipe and seed, and each device votes in it with its digest. */
#include "judge/fleet/findings.h"

#include "base/alloc.h"
#include "judge/fleet/digests.h"
#include "judge/fleet/machines.h"
#include "judge/fleet/order.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct vote {
    const fleet_product *product;
    int64_t seed;
    uint64_t digest;
} vote;

/* A dissent is a vote that differs from another. */
typedef struct dissent {
    vote own;
    /* This is the vote that it differs from, if there is no majority. Otherwise it is NULL. */
    const fleet_product *opponent;
    size_t majority, voters; /* Both are 0 if the device differs from itself. */
} dissent;

typedef struct dissents {
    dissent *items;
    size_t count;
} dissents;

static void add_dissent(dissents *list, dissent found) {
    list->items = xgrow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = found;
}

/* Orders products in a way that does not depend on the order in which the files were read. */
static int product_order(const fleet_product *one, const fleet_product *other) {
    int order = fleet_place_order(&one->place, &other->place);
    order = order ? order : fleet_name_order(one->title, other->title);
    order = order ? order : fleet_name_order(one->file, other->file);
    return order ? order : ORDER_OF(one->recipe, other->recipe);
}

/* Brings together the votes of each poll, and within it those of each device, the newest first. */
static int vote_order(const void *left, const void *right) {
    const vote *one = left, *other = right;
    const fleet_place *here = &one->product->place, *there = &other->product->place;
    int order = ORDER_OF((uint64_t)one->seed, (uint64_t)other->seed);
    order = order ? order : by_address(here->identity, there->identity);
    order = order ? order : newest_first(here->started, there->started);
    return order ? order : product_order(one->product, other->product);
}

/* Moves each device's newest vote to the front, and returns how many there are. A device whose
 * newest votes differ from one another loses its vote. */
static size_t keep_one_each(vote *votes, size_t count, dissents *blamed) {
    size_t kept = 0;
    for (size_t first = 0, end; first < count; first = end) {
        const fleet_place *place = &votes[first].product->place;
        bool agrees = true;
        for (end = first; end < count && votes[end].product->place.identity == place->identity;
             end++)
            if (votes[end].product->place.started == place->started)
                agrees = agrees && votes[end].digest == votes[first].digest;
        if (agrees)
            votes[kept++] = votes[first];
        else
            add_dissent(blamed, (dissent){.own = votes[first]});
    }
    return kept;
}

/* Returns the digest that has more than half of the votes, if any does, by Boyer and Moore's
 * method. */
static uint64_t leading_digest(const vote *votes, size_t count) {
    uint64_t leader = 0;
    for (size_t i = 0, lead = 0; i < count; i++) {
        if (lead == 0)
            leader = votes[i].digest;
        lead = votes[i].digest == leader ? lead + 1 : lead - 1;
    }
    return leader;
}

/* Names the first device, and the first that differs from it. */
static dissent describe_tie(const vote *votes, size_t count) {
    dissent tie = {.own = votes[0], .voters = count};
    for (size_t i = 1; i < count; i++)
        if (product_order(votes[i].product, tie.own.product) < 0)
            tie.own = votes[i];
    for (size_t i = 0; i < count; i++)
        if (votes[i].digest != tie.own.digest &&
            (!tie.opponent || product_order(votes[i].product, tie.opponent) < 0))
            tie.opponent = votes[i].product;
    return tie;
}

static void hold_poll(vote *votes, size_t count, dissents *blamed, dissents *ties) {
    size_t voters = keep_one_each(votes, count, blamed), majority = 0;
    uint64_t leader = leading_digest(votes, voters);
    for (size_t i = 0; i < voters; i++)
        majority += votes[i].digest == leader;
    if (majority == voters)
        return;
    if (2 * majority <= voters) {
        add_dissent(ties, describe_tie(votes, voters));
        return;
    }
    for (size_t i = 0; i < voters; i++)
        if (votes[i].digest != leader)
            add_dissent(blamed, (dissent){votes[i], NULL, majority, voters});
}

/* The products all have one recipe. */
static void hold_polls(const fleet_product *products, size_t product_count, dissents *blamed,
                       dissents *ties) {
    vote *votes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < product_count; i++) {
        vote next = {.product = &products[i]};
        for (const char *list = products[i].digests;
             digests_next(&list, &next.seed, &next.digest);) {
            votes = xgrow(votes, count, sizeof *votes);
            votes[count++] = next;
        }
    }
    if (count > 1)
        qsort(votes, count, sizeof *votes, vote_order);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first; end < count && votes[end].seed == votes[first].seed;)
            end++;
        hold_poll(votes + first, end - first, blamed, ties);
    }
    free(votes);
}

/* A device gets one warning, and so does a model that has ties. */
static const char *subject_of(const dissent *self) {
    return self->opponent ? self->own.product->model : self->own.product->place.identity;
}

static int dissent_order(const void *left, const void *right) {
    const dissent *one = left, *other = right;
    int order = fleet_name_order(subject_of(one), subject_of(other));
    order = order ? order : product_order(one->own.product, other->own.product);
    return order ? order : ORDER_OF((uint64_t)one->own.seed, (uint64_t)other->own.seed);
}

static void report_tie(const dissent *tie, const char *what, run *into) {
    const fleet_place *one = &tie->own.product->place, *other = &tie->opponent->place;
    finding *added = fleet_report(
        into, NULL, NULL, VERDICT_WARN, "health",
        "%s: %zu %s do not all give the same bits with the same library and algorithm, and there "
        "is no majority to show which is right (%s %s differs from %s %s); run the same command on "
        "more devices of this model, and compare again",
        what, tie->voters, tie->own.product->model, one->host, one->id, other->host, other->id);
    props_set_text(added->details, KEY_CAUSE, "no_majority");
}

static void report_device(const fleet *self, const dissent *odd, const char *what, run *into) {
    const fleet_product *product = odd->own.product;
    char *others = odd->voters
                       ? xformat("%zu of %zu %s give", odd->majority, odd->voters, product->model)
                       : xstrdup("it gave in another case of the same run,");
    char *where = machines_tell_apart(self, &product->place);
    finding *added = fleet_report(
        into, product->place.host, product->place.id, VERDICT_WARN, "health",
        "%s%s: its output's bits differ from those that %s with the same library and algorithm. "
        "The difference is small enough to pass verification, but the device may be faulty: run "
        "gemmbench check --level full on it, and compare again",
        what, where, others);
    props_set_text(added->details, KEY_CAUSE, "different_bits");
    props_set_text(added->details, KEY_FILE, product->file);
    free(where);
    free(others);
}

/* Reports the first dissent of each subject, and frees the list. */
static void report_each_once(const fleet *self, dissents *list, run *into) {
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, dissent_order);
    for (size_t first = 0, end; first < list->count; first = end) {
        const dissent *shown = &list->items[first];
        for (end = first; end < list->count && subject_of(&list->items[end]) == subject_of(shown);)
            end++;
        char *more = end - first > 1 ? xformat(" (and %zu more)", end - first - 1) : xstrdup("");
        char *what =
            xformat("%s with seed %" PRId64 "%s", shown->own.product->title, shown->own.seed, more);
        if (shown->opponent)
            report_tie(shown, what, into);
        else
            report_device(self, shown, what, into);
        free(what);
        free(more);
    }
    free(list->items);
}

void fleet_report_bits(const fleet *self, run *into) {
    const fleet_product *products = self->products;
    dissents blamed = {0}, ties = {0};
    for (size_t first = 0, end; first < self->product_count; first = end) {
        for (end = first;
             end < self->product_count && products[end].recipe == products[first].recipe;)
            end++;
        hold_polls(products + first, end - first, &blamed, &ties);
    }
    report_each_once(self, &blamed, into);
    report_each_once(self, &ties, into);
}
