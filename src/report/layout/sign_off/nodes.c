/* Draws the rejected and the accepted nodes. Each finding is told in one place. */
#include "base/alloc.h"
#include "base/text.h"
#include "report/layout/sign_off/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WARNINGS_OF_A_NODE = 3 }; /* on a page of limited width */

void sign_off_note_rest(const sign_off *self, size_t count) {
    char *rest = count ? xformat("and %zu more, which --output md lists", count) : NULL;
    page_note(self->page, TONE_FAINT, NULL, rest);
    free(rest);
}

static void append_and_free(char **text, const char *separator, char *part) {
    text_append(text, separator, part);
    free(part);
}

static json_t *list_under(json_t *lists, const char *key) {
    char *valid = text_valid(key);
    if (!json_object_get(lists, valid))
        props_set(lists, valid, json_array());
    json_t *list = json_object_get(lists, valid);
    free(valid);
    return list;
}

/* Maps each bad device of a node, and the node itself, to the positions of its faults. Machines
 * that share a name have several GPUs of one id, so the UUID is part of the key. */
static json_t *faults_by_device(const sign_off *self, const json_t *node) {
    json_t *devices = json_object(), *own = json_object_get(self->findings_of, sign_off_host(node));
    for (size_t i = 0; i < json_array_size(own); i++) {
        const finding *found = sign_off_finding(self, own, i);
        if (found->verdict <= VERDICT_WARN)
            continue;
        char *key = xstrdup(found->device ? found->device : "");
        text_append(&key, " ", props_text(found->details, KEY_UUID));
        list_add(list_under(devices, key), json_incref(json_array_get(own, i)));
        free(key);
    }
    return devices;
}

/* The messages of the other faults end with their own remedy. */
static const char *remedy_of(const finding *found, node_state state) {
    if (found->verdict == VERDICT_WRONG)
        return "keep it out of service, and return it if it is wrong again";
    if (state == NODE_SILENT && !props_text(found->details, KEY_CAUSE))
        return "see whether it is up, and run check there";
    return NULL;
}

/* Returns a new list with a text for each fault of one device. A low rate is not a fault of its own
 * if a fault of health has the same cause, so only its size is added to that one. */
static json_t *fault_texts(const sign_off *self, const json_t *faults, node_state state) {
    json_t *texts = json_array(), *by_cause = json_object();
    for (size_t i = 0; i < json_array_size(faults); i++) {
        const finding *found = sign_off_finding(self, faults, i);
        const char *cause = props_text(found->details, KEY_CAUSE);
        const char *slow_case = props_text(found->details, KEY_CASE);
        double lost = props_real(found->details, KEY_SHORTFALL_PERCENT);
        json_t *told = cause ? json_object_get(by_cause, cause) : NULL;
        if (told && slow_case && !isnan(lost)) {
            char *longer = xformat("%s. It lowers the rate of %s by %.0f%%",
                                   json_string_value(told), slow_case, lost);
            require_zero(json_string_set(told, longer), "json_string_set");
            free(longer);
            continue;
        }
        char *text = xstrdup(found->message ? found->message : verdict_name(found->verdict));
        text_append(&text, "; ", remedy_of(found, state));
        list_add(texts, value_text(text));
        if (cause && strcmp(found->kind, "health") == 0)
            props_set(by_cause, cause,
                      json_incref(json_array_get(texts, json_array_size(texts) - 1)));
        free(text);
    }
    json_decref(by_cause);
    return texts;
}

static char *labelled(const char *label, const char *text) {
    return text ? xformat("%s %s", label, text) : NULL;
}

/* The UUID comes first, so that it starts a line and is not broken at a hyphen. */
static char *card_of(const finding *found) {
    char *card = xstrdup(props_text(found->details, KEY_UUID));
    long long module = props_int(found->details, KEY_MODULE_ID, -1);
    append_and_free(&card, ", ", labelled("serial", props_text(found->details, KEY_SERIAL)));
    append_and_free(&card, ", ", labelled("PCI", props_text(found->details, KEY_PCI)));
    append_and_free(&card, ", ", module < 0 ? NULL : xformat("module %lld", module));
    return card;
}

/* A terminal has no room for a UUID beside a fault, so there an entry is a few lines. */
static void draw_entry(page *target, const json_t *node, const finding *first,
                       const json_t *texts) {
    char *title = xstrdup(sign_off_host(node)), *card = card_of(first);
    char *detail = xstrdup(node_state_name(node_state_of(node)));
    text_append(&title, " ", first->device);
    text_append(&detail, "; see ", props_text(first->details, KEY_FILE));
    page_heading(target, 3, title, detail);
    page_note(target, TONE_PLAIN, NULL, card);
    for (size_t i = 0; i < json_array_size(texts); i++)
        page_note(target, TONE_BAD, "-", json_string_value(json_array_get(texts, i)));
    free(card);
    free(detail);
    free(title);
}

static void add_entry_row(grid *cells, const json_t *node, const finding *first,
                          const json_t *texts) {
    char *faults = list_join(texts, ". Also: ");
    text_append(&faults, ". See ", props_text(first->details, KEY_FILE));
    grid_add_row(cells);
    grid_set(cells, 0, TONE_STRONG, sign_off_host(node));
    grid_set(cells, 1, TONE_BAD, node_state_name(node_state_of(node)));
    grid_set(cells, 2, TONE_PLAIN, first->device);
    grid_take(cells, 3, TONE_PLAIN, faults);
    grid_take(cells, 4, TONE_PLAIN, card_of(first));
}

static grid grid_with(const char *const *titles) {
    grid cells = {0};
    for (; *titles; titles++)
        grid_add_column(&cells, *titles, 0);
    return cells;
}

typedef struct rejections {
    grid cells;
    size_t entries;
    json_t *left_out;  /* the hosts of which the page had no room for everything */
    bool names_a_card; /* of a faulty node */
} rejections;

static void add_rejected(const sign_off *self, const json_t *node, rejections *drawn) {
    json_t *devices = faults_by_device(self, node), *faults;
    const char *key;
    json_object_foreach (devices, key, faults) {
        if (!sign_off_has_room(self, drawn->entries++)) {
            list_add(drawn->left_out, value_text(sign_off_host(node)));
            break;
        }
        const finding *first = sign_off_finding(self, faults, 0);
        json_t *texts = fault_texts(self, faults, node_state_of(node));
        if (self->page->width)
            draw_entry(self->page, node, first, texts);
        else
            add_entry_row(&drawn->cells, node, first, texts);
        drawn->names_a_card |=
            node_state_of(node) == NODE_FAULTY && props_text(first->details, KEY_UUID);
        json_decref(texts);
    }
    json_decref(devices);
}

void sign_off_draw_rejected(const sign_off *self) {
    if (self->accepted == json_array_size(self->nodes))
        return;
    rejections drawn = {
        .cells = grid_with((const char *const[]){"node", "state", "device", "fault and remedy",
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
    json_decref(drawn.left_out);
}

/* Returns the host or the link that a finding is about, with its device, or NULL. */
static char *subject_of(const finding *found) {
    char *subject = xstrdup(found->host);
    text_append(&subject, " to ", props_text(found->details, KEY_PEER));
    text_append(&subject, " ", found->device);
    return subject;
}

/* Draws those of the findings that are warnings, or those that are worse. */
static void draw_findings(const sign_off *self, const char *title, const json_t *positions,
                          bool warnings) {
    grid cells = grid_with((const char *const[]){"verdict", "where", "finding", NULL});
    size_t left_out = 0;
    for (size_t i = 0; i < json_array_size(positions); i++) {
        const finding *found = sign_off_finding(self, positions, i);
        if ((found->verdict <= VERDICT_WARN) != warnings)
            continue;
        if (!sign_off_has_room(self, cells.row_count)) {
            left_out++;
            continue;
        }
        grid_add_row(&cells);
        grid_set(&cells, 0, TONE_BAD, warnings ? NULL : verdict_name(found->verdict));
        grid_take(&cells, 1, TONE_PLAIN, subject_of(found));
        grid_set(&cells, 2, TONE_PLAIN, found->message);
    }
    if (cells.row_count)
        page_heading(self->page, 2, title, NULL);
    page_table(self->page, &cells);
    sign_off_note_rest(self, left_out);
}

void sign_off_draw_unplaced(const sign_off *self) {
    draw_findings(self, "problems that are not traced to a node", self->other_findings, false);
}

void sign_off_draw_other_warnings(const sign_off *self) {
    json_t *positions = json_copy(self->other_findings);
    for (size_t i = 0; i < json_array_size(self->nodes); i++) {
        const json_t *node = json_array_get(self->nodes, i);
        if (node_state_of(node) > NODE_UNCHECKED)
            require_zero(json_array_extend(positions,
                                           json_object_get(self->findings_of, sign_off_host(node))),
                         "json_array_extend");
    }
    draw_findings(self, "other warnings", positions, true);
    json_decref(positions);
}

static char *hardware_of(const json_t *node) {
    long long gpus = props_int(node, KEY_GPU_COUNT, 0);
    const char *model = props_text(node, KEY_MODEL);
    return gpus ? xformat("%lld x %s", gpus, model ? model : "GPU") : xstrdup(model ? model : "");
}

static char *warnings_of(const sign_off *self, const json_t *node) {
    const json_t *own = json_object_get(self->findings_of, sign_off_host(node));
    size_t count = json_array_size(own), shown = 0;
    char *text = NULL;
    for (; shown < count && (!self->page->width || shown < MOST_WARNINGS_OF_A_NODE); shown++) {
        const finding *found = sign_off_finding(self, own, shown);
        char *warning = xstrdup(found->device);
        text_append(&warning, ": ", found->message);
        append_and_free(&text, ". Also: ", warning);
    }
    append_and_free(&text, ". ",
                    shown < count ? xformat("--output md lists %zu more", count - shown) : NULL);
    return text ? text : xstrdup("");
}

/* Returns the accepted nodes as an object of rows. Nodes that would read the same share a row. */
static json_t *accepted_rows(const sign_off *self) {
    json_t *rows = json_object(), *node;
    size_t position;
    for (node_state state = NODE_PASSED; state <= NODE_UNCHECKED; state++)
        json_array_foreach (self->nodes, position, node) {
            if (node_state_of(node) != state)
                continue;
            char *hardware = hardware_of(node), *warnings = warnings_of(self, node);
            char *key = xformat("%s\n%s\n%s", node_state_name(state), hardware, warnings);
            list_add(list_under(rows, key), json_incref(node));
            free(key);
            free(warnings);
            free(hardware);
        }
    return rows;
}

void sign_off_draw_accepted(const sign_off *self) {
    static const char *const words[] = {[NODE_PASSED] = "passed",
                                        [NODE_WARNED] = "has warnings",
                                        [NODE_UNCHECKED] = "not fully checked"};
    if (!self->accepted)
        return;
    grid cells = grid_with((const char *const[]){"nodes", "state", "hardware", "warnings", NULL});
    json_t *rows = accepted_rows(self), *alike;
    const char *key;
    size_t left_out = 0;
    json_object_foreach (rows, key, alike) {
        if (!sign_off_has_room(self, cells.row_count)) {
            left_out += json_array_size(alike);
            continue;
        }
        const json_t *first = json_array_get(alike, 0);
        json_t *hosts = json_array();
        for (size_t i = 0; i < json_array_size(alike); i++)
            list_add(hosts, value_text(sign_off_host(json_array_get(alike, i))));
        node_state state = node_state_of(first);
        grid_add_row(&cells);
        grid_take(&cells, 0, TONE_PLAIN, sign_off_names(self, hosts));
        grid_set(&cells, 1, state == NODE_PASSED ? TONE_GOOD : TONE_WARN, words[state]);
        grid_take(&cells, 2, TONE_PLAIN, hardware_of(first));
        grid_take(&cells, 3, TONE_PLAIN, warnings_of(self, first));
        json_decref(hosts);
    }
    page_heading(self->page, 2, "accepted nodes", NULL);
    page_table(self->page, &cells);
    sign_off_note_rest(self, left_out);
    json_decref(rows);
}
