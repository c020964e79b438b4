#include "judge/excerpt/sightings.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/vendor.h"
#include "record/excerpt.h"
#include "record/groups.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_LISTED = 8 };

/* These stay with a card wherever it is put. */
static const char *const lasting_facts[] = {KEY_UUID, KEY_SERIAL, KEY_NAME, KEY_PART_NUMBER};

static void fill_in(json_t *sighting, const char *key, const char *text) {
    if (text && *text && !props_text(sighting, key))
        props_set_text(sighting, key, text);
}

/* Adds what `facts` says about a device to the sightings of one run, which are keyed by host and
 * id. A comparison may have seen two cards in one place, and the second gets a key of its own. */
static void note(json_t *seen, const char *host, const char *id, const json_t *facts) {
    if (!id || !(vendor_is_gpu_id(id) || strcmp(id, "cpu") == 0))
        return;
    const char *uuid = props_text(facts, KEY_UUID), *identity = props_text(facts, KEY_IDENTITY);
    /* The identity of a device that has no UUID is made from its id. */
    if (!uuid && identity && !strstr(identity, id))
        uuid = identity;
    char *key = xformat("%s/%s", host ? host : "", id);
    const char *earlier = props_text(json_object_get(seen, key), KEY_UUID);
    if (uuid && earlier && strcmp(uuid, earlier) != 0)
        text_append(&key, "/", uuid);
    if (!json_object_get(seen, key))
        props_set(seen, key, json_pack("{soss}", KEY_HOST, value_text(host), KEY_ID, id));
    json_t *sighting = json_object_get(seen, key);
    fill_in(sighting, KEY_UUID, uuid);
    for (size_t i = 0; i < COUNT_OF(lasting_facts); i++)
        fill_in(sighting, lasting_facts[i], props_text(facts, lasting_facts[i]));
    fill_in(sighting, KEY_NAME, props_text(facts, KEY_MODEL));
    fill_in(sighting, KEY_PCI, props_text(facts, KEY_PCI));
    free(key);
}

static void note_rows(json_t *seen, const json_t *rows) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (props_text(row, KEY_HOST))
            note(seen, props_text(row, KEY_HOST), props_text(row, KEY_DEVICE), row);
    }
}

static json_t *sightings_of(const run *record) {
    json_t *seen = json_object(), *each, *member;
    size_t position, inner;
    const char *name;
    if (run_is_dry(record))
        return seen;
    const json_t *earlier = excerpt_facts(record);
    note(seen, props_text(earlier, KEY_HOST), props_text(earlier, KEY_DEVICE), earlier);
    json_array_foreach (record->devices, position, each)
        note(seen, run_host(record), props_text(each, KEY_ID), each);
    for (size_t i = 0; i < record->result_count; i++) {
        note(seen, run_host(record), record->results[i]->device, NULL);
        note_rows(seen, json_object_get(record->results[i]->details, KEY_RANK_DEVICES));
    }
    for (size_t i = 0; i < record->finding_count; i++) {
        const finding *found = record->findings[i];
        note(seen, found->host ? found->host : run_host(record), found->device, found->details);
    }
    json_object_foreach (record->tables, name, each)
        note_rows(seen, each);
    json_array_foreach (json_object_get(record->details, KEY_GROUPS), position, each)
        json_array_foreach (json_object_get(each, KEY_MEMBERS), inner, member)
            note(seen, json_string_value(json_array_get(member, MEMBER_HOST)),
                 json_string_value(json_array_get(member, MEMBER_DEVICE)), NULL);
    return seen;
}

static bool is_same(const char *known, const char *typed) {
    return known && strcasecmp(known, typed) == 0;
}

/* An id may be typed as cuda:3 or as 3, and a UUID with or without its tag. */
static bool is_same_or_bare(const char *known, char separator, const char *typed) {
    const char *bare = known ? strchr(known, separator) : NULL;
    return is_same(known, typed) || (bare && is_same(bare + 1, typed));
}

static bool is_named(const json_t *sighting, const char *name) {
    if (is_same(props_text(sighting, KEY_SERIAL), name) ||
        is_same_or_bare(props_text(sighting, KEY_UUID), '-', name))
        return true;
    const char *slash = strrchr(name, '/'), *place = slash ? slash + 1 : name;
    char *host = slash ? xformat("%.*s", (int)(slash - name), name) : NULL;
    bool is_on_host = !host || is_same(props_text(sighting, KEY_HOST), host);
    free(host);
    return is_on_host && (is_same_or_bare(props_text(sighting, KEY_ID), ':', place) ||
                          is_same_or_bare(props_text(sighting, KEY_PCI), ':', place));
}

static char *place_of(const json_t *sighting) {
    char *place = xstrdup(props_text(sighting, KEY_HOST));
    text_append(&place, "/", props_text(sighting, KEY_ID));
    return place;
}

/* Adds a sighting to `cards`, which has one entry for each identity with all that is known of it.
 */
static void add_card(json_t *cards, const json_t *sighting) {
    char *place = place_of(sighting);
    const char *uuid = props_text(sighting, KEY_UUID), *identity = uuid ? uuid : place;
    if (!json_object_get(cards, identity))
        props_set(cards, identity, json_deep_copy(sighting));
    json_t *card = json_object_get(cards, identity);
    props_set_text(card, KEY_IDENTITY, identity);
    for (size_t i = 0; i < COUNT_OF(lasting_facts); i++)
        fill_in(card, lasting_facts[i], props_text(sighting, lasting_facts[i]));
    free(place);
}

/* A device that was seen without a UUID is taken for the card that had its host and its id, if the
 * user named that place. */
static void drop_mere_places(json_t *cards) {
    json_t *named = json_object(), *card;
    const char *identity;
    json_object_foreach (cards, identity, card) {
        char *place = place_of(card);
        if (props_text(card, KEY_UUID))
            props_set_bool(named, place, true);
        free(place);
    }
    json_object_foreach (named, identity, card)
        (void)json_object_del(cards, identity);
    json_decref(named);
}

static char *list_cards(json_t *cards, const char *by) {
    char *text = NULL;
    const char *identity;
    json_t *card;
    size_t count = 0;
    json_object_foreach (cards, identity, card) {
        if (count++ == MOST_LISTED)
            break;
        char *place = place_of(card);
        const char *label =
            props_text(card, by) ? props_text(card, by) : props_text(card, KEY_UUID);
        char *entry = label ? xformat("%.40s (%.44s)", place, label) : xformat("%.40s", place);
        text_append(&text, ", ", entry);
        free(entry);
        free(place);
    }
    char *rest =
        count > MOST_LISTED ? xformat("%zu more", json_object_size(cards) - MOST_LISTED) : NULL;
    text_append(&text, " and ", rest);
    free(rest);
    return text ? text : xstrdup("none");
}

/* Returns the cards that the name fits, or all of them if it is NULL. */
static json_t *cards_named(const json_t *seen, const char *name) {
    json_t *cards = json_object(), *sighting;
    const char *key;
    for (size_t i = 0; i < json_array_size(seen); i++)
        json_object_foreach (json_array_get(seen, i), key, sighting)
            if (!name || is_named(sighting, name))
                add_card(cards, sighting);
    drop_mere_places(cards);
    return cards;
}

static status refuse_unknown(const json_t *seen, const char *name) {
    json_t *all = cards_named(seen, NULL);
    char *known = list_cards(all, KEY_SERIAL);
    status outcome =
        fail(STATUS_USAGE,
             "no device '%.80s' is in these runs, which have %s. Add a run that its own "
             "host saved, from before the GPU was lost if the driver no longer shows it",
             name, known);
    free(known);
    json_decref(all);
    return outcome;
}

/* The slices of a GPU, and the GPUs of one board, share a serial. */
static status refuse_ambiguous(json_t *cards, const char *name) {
    const json_t *first = json_object_iter_value(json_object_iter(cards));
    bool by_serial = is_same(props_text(first, KEY_SERIAL), name);
    char *known = list_cards(cards, by_serial ? KEY_UUID : KEY_SERIAL);
    status outcome = fail(STATUS_USAGE, "'%.80s' is ambiguous, since it names %zu devices: %s. %s",
                          name, json_object_size(cards), known,
                          by_serial ? "Give a UUID" : "Give a serial, a UUID, or HOST/ID");
    free(known);
    return outcome;
}

static json_t *sighting_of_card(json_t *seen, const json_t *card, const char *name) {
    const char *key, *uuid = props_text(card, KEY_UUID);
    json_t *sighting;
    json_object_foreach (seen, key, sighting)
        if (props_text(sighting, KEY_UUID) ? uuid && props_is(sighting, KEY_UUID, uuid)
                                           : is_named(sighting, name))
            return sighting;
    return NULL;
}

/* A GPU that has fallen off the bus does not tell its serial, so what one run lacks is taken from
 * the others. */
static json_t *follow_card(const json_t *seen, json_t *card, const char *name) {
    json_t *found = json_array(), *sighting;
    size_t position;
    for (size_t i = 0; i < json_array_size(seen); i++) {
        sighting = sighting_of_card(json_array_get(seen, i), card, name);
        list_add(found, sighting ? json_incref(sighting) : json_null());
        for (size_t j = 0; j < COUNT_OF(lasting_facts); j++)
            fill_in(card, lasting_facts[j], props_text(sighting, lasting_facts[j]));
    }
    json_array_foreach (found, position, sighting) {
        if (json_is_null(sighting))
            continue;
        props_set_text(sighting, KEY_IDENTITY, props_text(card, KEY_IDENTITY));
        for (size_t j = 0; j < COUNT_OF(lasting_facts); j++)
            fill_in(sighting, lasting_facts[j], props_text(card, lasting_facts[j]));
    }
    return found;
}

status sightings_find(const run_list *runs, const char *name, json_t **found) {
    json_t *seen = json_array();
    for (size_t i = 0; i < runs->count; i++)
        list_add(seen, sightings_of(runs->items[i]));
    json_t *cards = cards_named(seen, name);
    status outcome = json_object_size(cards) == 0  ? refuse_unknown(seen, name)
                     : json_object_size(cards) > 1 ? refuse_ambiguous(cards, name)
                                                   : STATUS_OK;
    if (outcome == STATUS_OK)
        *found = follow_card(seen, json_object_iter_value(json_object_iter(cards)), name);
    json_decref(cards);
    json_decref(seen);
    return outcome;
}
