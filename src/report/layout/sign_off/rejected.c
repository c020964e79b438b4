/* Draws the rejected nodes, with an entry for each bad device that states each fault once. */
#include "base/alloc.h"
#include "base/text.h"
#include "report/layout/faults.h"
#include "report/layout/sign_off/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Returns a run that has nothing but the findings that reject a node, which it borrows. The caller
 * frees the array of them. */
static run faults_of(const sign_off *self, const json_t *node) {
    const json_t *own = json_object_get(self->findings_of, sign_off_host(node));
    run faults = {.findings = (finding **)xcalloc(json_array_size(own) + 1, sizeof(finding *))};
    for (size_t i = 0; i < json_array_size(own); i++)
        if (sign_off_finding(self, own, i)->verdict > VERDICT_WARN)
            faults.findings[faults.finding_count++] = (finding *)sign_off_finding(self, own, i);
    return faults;
}

/* A bad device, or the node itself. */
typedef struct entry {
    const finding *first;
    node_state state; /* A GPU that could not be tested is incomplete, even in a faulty node. */
    bool blames_card;
    /* Each fault has a few words that name it, and a text on what was seen and what to do. */
    json_t *briefs, *texts;
} entry;

/* A fault that a comparison found, or that release 0.1.0 saved, may have no brief. */
static const char *brief_of(const finding *found, node_state state) {
    const char *brief = props_text(found->details, KEY_BRIEF);
    return brief                  ? brief
           : state == NODE_SILENT ? "did not answer"
                                  : fault_of_verdict(found->verdict);
}

/* Returns the message without what stands beside it: the brief, and the slot. */
static char *message_of(const finding *found, const char *brief) {
    char *text = fault_message_without_slot(found, props_text(found->details, KEY_PCI));
    size_t length = strlen(brief);
    if (strncmp(text, brief, length) == 0 && strncmp(text + length, "; ", 2) == 0)
        memmove(text, text + length + 2, strlen(text + length + 2) + 1);
    return text;
}

/* Returns a sentence on what a finding adds to the fault that it follows from, or NULL. */
static char *effect_of(const finding *found, const finding *origin) {
    const char *test = props_text(found->details, KEY_CASE);
    double lost = props_real(found->details, KEY_SHORTFALL_PERCENT);
    if (!isnan(lost))
        return xformat("It lowers the rate of %s by %.0f%%", test ? test : "a test", lost);
    bool is_news = test && !props_is(origin->details, KEY_CASE, test);
    return is_news ? xformat("It also shows in %s", test) : NULL;
}

/* `effects` is a list of sentences. */
static void add_fault(entry *self, const finding *origin, const json_t *effects, node_state state) {
    const char *brief = brief_of(origin, state);
    char *text = message_of(origin, brief);
    if (state == NODE_SILENT && !props_text(origin->details, KEY_CAUSE))
        text_append(&text, "; ", "see whether it is up, and run check there");
    text_append(&text, ". ", fault_remedy(origin));
    for (size_t i = 0; i < json_array_size(effects); i++)
        text_append(&text, ". ", json_string_value(json_array_get(effects, i)));
    list_add(self->briefs, value_text(brief));
    list_add(self->texts, value_text(text));
    free(text);
}

static json_t *list_of_finding(json_t *lists, const finding *found) {
    char *key = xformat("%p", (const void *)found);
    json_t *list = sign_off_list(lists, key);
    free(key);
    return list;
}

/* Maps each bad device to the positions of its faults, and puts what follows from each of those
 * into `effects`. Machines that share a name have several GPUs of one id, so the UUID is part of
 * the key. */
static json_t *faults_by_device(const run *faults, json_t *effects) {
    json_t *devices = json_object();
    for (size_t i = 0; i < faults->finding_count; i++) {
        const finding *found = faults->findings[i], *origin = fault_origin(faults, found);
        char *key = xstrdup(found->device ? found->device : ""), *effect = effect_of(found, origin);
        text_append(&key, " ", props_text(found->details, KEY_UUID));
        if (origin == found)
            list_add(sign_off_list(devices, key), json_integer((json_int_t)i));
        else if (effect)
            list_add_once(list_of_finding(effects, origin), effect);
        free(effect);
        free(key);
    }
    return devices;
}

static entry entry_of(const run *faults, const json_t *positions, json_t *effects,
                      node_state state) {
    entry self = {.first = faults->findings[json_integer_value(json_array_get(positions, 0))],
                  .briefs = json_array(),
                  .texts = json_array()};
    bool has_failed = false;
    for (size_t i = 0; i < json_array_size(positions); i++) {
        const finding *origin = faults->findings[json_integer_value(json_array_get(positions, i))];
        add_fault(&self, origin, list_of_finding(effects, origin), state);
        has_failed |= origin->verdict > VERDICT_INCOMPLETE;
        self.blames_card |= fault_blames_card(origin);
    }
    self.state = state == NODE_FAULTY && !has_failed ? NODE_INCOMPLETE : state;
    return self;
}

static char *labelled(const char *label, const char *text) {
    return text ? xformat("%s %s", label, text) : NULL;
}

/* The UUID comes first, so that it starts a line and is not broken at a hyphen. */
static char *card_of(const finding *found) {
    char *card = xstrdup(props_text(found->details, KEY_UUID));
    long long module = props_int(found->details, KEY_MODULE_ID, -1);
    sign_off_append(&card, ", ", labelled("serial", props_text(found->details, KEY_SERIAL)));
    sign_off_append(&card, ", ", labelled("PCI", props_text(found->details, KEY_PCI)));
    sign_off_append(&card, ", ", module < 0 ? NULL : xformat("module %lld", module));
    return card;
}

/* A terminal has no room for a UUID beside a fault, so there an entry is a few lines. */
static void draw_entry(page *target, const json_t *node, const entry *bad) {
    const finding *first = bad->first;
    char *title = xstrdup(sign_off_host(node)), *card = card_of(first);
    char *detail = xstrdup(node_state_name(bad->state));
    const char *name = fault_device_name(first->device);
    bool is_phrase = name && strcmp(name, first->device) != 0;
    text_append(&title, is_phrase ? ", " : " ", name);
    text_append(&detail, "; see ", props_text(first->details, KEY_FILE));
    page_heading(target, 3, title, detail);
    page_note(target, TONE_PLAIN, NULL, card);
    for (size_t i = 0; i < json_array_size(bad->texts); i++) {
        page_note(target, TONE_BAD, "-", json_string_value(json_array_get(bad->briefs, i)));
        page_note(target, TONE_PLAIN, " ", json_string_value(json_array_get(bad->texts, i)));
    }
    free(card);
    free(detail);
    free(title);
}

static void add_entry_row(grid *cells, const json_t *node, const entry *bad) {
    const finding *first = bad->first;
    json_t *briefs = json_array();
    for (size_t i = 0; i < json_array_size(bad->briefs); i++)
        list_add_once(briefs, json_string_value(json_array_get(bad->briefs, i)));
    char *faults = list_join(bad->texts, ". Also: ");
    text_append(&faults, ". See ", props_text(first->details, KEY_FILE));
    grid_add_row(cells);
    grid_set(cells, 0, TONE_STRONG, sign_off_host(node));
    grid_set(cells, 1, TONE_BAD, node_state_name(bad->state));
    grid_set(cells, 2, TONE_PLAIN, fault_device_name(first->device));
    grid_take(cells, 3, TONE_STRONG, list_join(briefs, "; "));
    grid_take(cells, 4, TONE_PLAIN, faults);
    grid_take(cells, 5, TONE_PLAIN, card_of(first));
    json_decref(briefs);
}

typedef struct rejections {
    grid cells;
    size_t entries;
    json_t *left_out;      /* the hosts of which the page had no room for everything */
    bool names_a_card;     /* Some entry names a card that may be to blame. */
    bool needs_comparison; /* A card's own file may not show its fault. */
} rejections;

static void add_rejected(const sign_off *self, const json_t *node, rejections *drawn) {
    run faults = faults_of(self, node);
    json_t *effects = json_object(), *devices = faults_by_device(&faults, effects), *positions;
    const char *key;
    json_object_foreach (devices, key, positions) {
        if (!sign_off_has_room(self, drawn->entries++)) {
            list_add(drawn->left_out, value_text(sign_off_host(node)));
            break;
        }
        entry bad = entry_of(&faults, positions, effects, node_state_of(node));
        if (self->page->width)
            draw_entry(self->page, node, &bad);
        else
            add_entry_row(&drawn->cells, node, &bad);
        drawn->names_a_card |=
            bad.state == NODE_FAULTY && bad.blames_card && props_text(bad.first->details, KEY_UUID);
        /* The findings of a run name the reference that they missed. */
        drawn->needs_comparison |=
            fault_is_slow(bad.first) && !props_text(bad.first->details, KEY_AGAINST);
        json_decref(bad.briefs);
        json_decref(bad.texts);
    }
    json_decref(devices);
    json_decref(effects);
    free((void *)faults.findings);
}

void sign_off_draw_rejected(const sign_off *self) {
    if (self->accepted == json_array_size(self->nodes))
        return;
    rejections drawn = {.cells = sign_off_grid((const char *const[]){
                            "node", "state", "device", "fault", "what was seen, and what to do",
                            "UUID, serial and slot", NULL}),
                        .left_out = json_array()};
    page_heading(self->page, 2, "rejected nodes", NULL);
    for (node_state state = NODE_FAULTY; state < NODE_STATE_COUNT; state++)
        for (size_t i = 0; i < json_array_size(self->nodes); i++)
            if (node_state_of(json_array_get(self->nodes, i)) == state)
                add_rejected(self, json_array_get(self->nodes, i), &drawn);
    page_table(self->page, &drawn.cells);
    if (json_array_size(drawn.left_out)) {
        char *names = sign_off_names(self, drawn.left_out);
        page_heading(self->page, 3, "more faults", "--output md lists them all");
        page_note(self->page, TONE_PLAIN, NULL, names);
        free(names);
    }
    const char *task = "To return a GPU:",
               *how = "gemmbench report FILE -b UUID gives the evidence for its vendor.";
    /* On a terminal, a note would seem to belong to the last entry. */
    if (drawn.names_a_card && self->page->width)
        page_heading(self->page, 3, task, how);
    else if (drawn.names_a_card)
        page_note(self->page, TONE_STRONG, task, how);
    if (drawn.names_a_card && drawn.needs_comparison)
        page_note(self->page, TONE_PLAIN, NULL,
                  "A GPU that is slow only beside the fleet or its past passes in its own file, so "
                  "save this comparison as JSON and give that file too.");
    json_decref(drawn.left_out);
}
