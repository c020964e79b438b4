/* The parts of a sign-off. rejected.c draws the rejected nodes, nodes.c the accepted ones and the
 * other findings, and terms.c the criteria and the gaps. */
#pragma once

#include "record/hosts.h"
#include "record/sign_off.h"
#include "report/layout/page.h"

#include <stdint.h>

/* A page of limited width lists no more entries in a section, and no more names in a line. */
enum { SIGN_OFF_MOST_ENTRIES = 20, SIGN_OFF_MOST_NAMES = 32 };

typedef struct sign_off {
    page *page;
    const run *record;
    const json_t *nodes;
    /* This maps each node's host to the positions of the findings against it. */
    json_t *findings_of;
    json_t *other_findings; /* the positions of those that are against no node */
    size_t counts[NODE_STATE_COUNT], accepted;
    size_t unreadable; /* findings about files that could not be read */
    size_t unplaced;   /* other findings that are worse than a warning, and against no node */
} sign_off;

void sign_off_draw_rejected(const sign_off *self);
void sign_off_draw_unplaced(const sign_off *self);
void sign_off_draw_accepted(const sign_off *self);
void sign_off_draw_other_warnings(const sign_off *self);
void sign_off_draw_criteria(const sign_off *self);
void sign_off_draw_gaps(const sign_off *self);

/* `positions` is one of the lists above. */
static inline const finding *sign_off_finding(const sign_off *self, const json_t *positions,
                                              size_t index) {
    return self->record->findings[json_integer_value(json_array_get(positions, index))];
}

static inline const char *sign_off_host(const json_t *node) {
    return props_text(node, KEY_HOST) ? props_text(node, KEY_HOST) : "unknown";
}

/* Names as many of the hosts as the page has room for. The caller frees the text. */
static inline char *sign_off_names(const sign_off *self, const json_t *hosts) {
    return hosts_phrase(hosts, self->page->width ? SIGN_OFF_MOST_NAMES : SIZE_MAX);
}

/* Tells whether a section that has so many entries has room for another. */
static inline bool sign_off_has_room(const sign_off *self, size_t entries) {
    return !self->page->width || entries < SIGN_OFF_MOST_ENTRIES;
}

/* Says that the page had no room for some entries, unless `count` is 0. */
void sign_off_note_rest(const sign_off *self, size_t count);

/* Acts as text_append does, and frees `part`. */
void sign_off_append(char **text, const char *separator, char *part);
/* Returns the list under a key of `lists`, and adds an empty one if there is none. */
json_t *sign_off_list(json_t *lists, const char *key);
/* Returns a grid with these columns. The titles end with NULL. */
grid sign_off_grid(const char *const *titles);

static inline const char *sign_off_plural(size_t count) {
    return count == 1 ? "" : "s";
}
