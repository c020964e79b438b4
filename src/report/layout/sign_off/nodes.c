/* Draws the accepted nodes, and the findings that reject no node. Each is told in one place. */
#include "base/alloc.h"
#include "base/text.h"
#include "report/layout/sign_off/parts.h"

#include <stdlib.h>

enum { MOST_WARNINGS_OF_A_NODE = 3 }; /* on a page of limited width */

void sign_off_note_rest(const sign_off *self, size_t count) {
    char *rest = count ? xformat("and %zu more, which --output md lists", count) : NULL;
    page_note(self->page, TONE_FAINT, NULL, rest);
    free(rest);
}

void sign_off_append(char **text, const char *separator, char *part) {
    text_append(text, separator, part);
    free(part);
}

json_t *sign_off_list(json_t *lists, const char *key) {
    char *valid = text_valid(key);
    if (!json_object_get(lists, valid))
        props_set(lists, valid, json_array());
    json_t *list = json_object_get(lists, valid);
    free(valid);
    return list;
}

grid sign_off_grid(const char *const *titles) {
    grid cells = {0};
    for (; *titles; titles++)
        grid_add_column(&cells, *titles, 0);
    return cells;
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
    grid cells = sign_off_grid((const char *const[]){"verdict", "where", "finding", NULL});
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
        sign_off_append(&text, ". Also: ", warning);
    }
    sign_off_append(&text, ". ",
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
            list_add(sign_off_list(rows, key), json_incref(node));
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
    grid cells =
        sign_off_grid((const char *const[]){"nodes", "state", "hardware", "warnings", NULL});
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
