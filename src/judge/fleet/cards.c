#include "judge/fleet/cards.h"

#include "judge/fleet/order.h"

static int seat_order(const void *left, const void *right) {
    const fleet_card *one = left, *other = right;
    return first_nonzero(by_address(one->place.host, other->place.host),
                         by_address(one->place.id, other->place.id));
}

static int seat_and_age_order(const void *left, const void *right) {
    const fleet_place *one = &((const fleet_card *)left)->place;
    const fleet_place *other = &((const fleet_card *)right)->place;
    int order = first_nonzero(seat_order(left, right), newest_first(one->started, other->started));
    return order ? order : fleet_name_order(one->identity, other->identity);
}

/* Several cards may have had one id on one host, since cards are replaced and machines share names.
 * The finding's identity or its file then says which is meant. Without either, it is the newest. */
static const fleet_card *card_of(fleet *self, const finding *found) {
    fleet_card key = {.place = {.host = fleet_intern(self, found->host),
                                .id = fleet_intern(self, found->device)}};
    const char *identity = fleet_intern(self, props_text(found->details, KEY_IDENTITY));
    const char *file = fleet_intern(self, props_text(found->details, KEY_FILE));
    for (size_t at = lower_bound(&key, self->cards, self->card_count, sizeof key, seat_order);
         at < self->card_count && seat_order(&self->cards[at], &key) == 0; at++) {
        const fleet_place *place = &self->cards[at].place;
        if (identity ? place->identity == identity : !file || self->runs[place->run].file == file)
            return &self->cards[at];
    }
    return NULL;
}

void cards_identify(fleet *self, run *into) {
    sort(self->cards, self->card_count, sizeof *self->cards, seat_and_age_order);
    for (size_t i = 0; i < into->finding_count; i++) {
        const fleet_card *card = card_of(self, into->findings[i]);
        if (!card)
            continue;
        json_t *details = into->findings[i]->details;
        props_set_text(details, KEY_SERIAL, card->serial);
        props_set_text(details, KEY_UUID, card->uuid);
        props_set_text(details, KEY_PCI, card->pci);
        props_set(details, KEY_MODULE_ID,
                  card->module_id < 0 ? json_null() : json_integer(card->module_id));
    }
}
