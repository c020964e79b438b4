#include "measure/fault_log.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A fault whose count keeps rising is logged again after this long, and then ever more rarely. */
#define FIRST_QUIET_SECONDS 1.0

typedef struct logged_fault {
    char *device, *event, *words;
    utc_text first_seen;
    verdict verdict;
    double count;
    double quiet_seconds, quiet_until; /* the second is by clock_now */
} logged_fault;

static logged_fault *entry_of(fault_log *self, const finding *found) {
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->faults[i].device, found->device) == 0 &&
            strcmp(self->faults[i].event, found->event) == 0)
            return &self->faults[i];
    self->faults = xgrow(self->faults, self->count, sizeof *self->faults);
    self->faults[self->count] = (logged_fault){.device = xstrdup(found->device),
                                               .event = xstrdup(found->event),
                                               .first_seen = clock_utc(),
                                               .verdict = VERDICT_PASS,
                                               .quiet_seconds = FIRST_QUIET_SECONDS};
    return &self->faults[self->count++];
}

static char *words_of(const finding *found) {
    char *words = xstrdup(verdict_name(found->verdict));
    for (char *at = words; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    text_append(&words, " ", props_text(found->details, KEY_BRIEF));
    return words;
}

bool fault_log_add(fault_log *self, const finding *found) {
    logged_fault *entry = entry_of(self, found);
    if (!json_object_get(found->details, KEY_TIME))
        props_set_text(found->details, KEY_TIME, entry->first_seen.text);
    double now = clock_now();
    bool has_risen = found->count > entry->count && now >= entry->quiet_until;
    if (!has_risen && found->verdict <= entry->verdict)
        return false;
    free(entry->words);
    entry->words = words_of(found);
    entry->verdict = found->verdict;
    entry->count = found->count;
    entry->quiet_until = now + entry->quiet_seconds;
    entry->quiet_seconds *= 2;
    return true;
}

const char *fault_log_worst(const fault_log *self, const char *device_id) {
    const logged_fault *worst = NULL;
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->faults[i].device, device_id) == 0 &&
            (!worst || self->faults[i].verdict > worst->verdict))
            worst = &self->faults[i];
    return worst ? worst->words : NULL;
}

void fault_log_clear(fault_log *self) {
    for (size_t i = 0; i < self->count; i++) {
        free(self->faults[i].device);
        free(self->faults[i].event);
        free(self->faults[i].words);
    }
    free(self->faults);
    *self = (fault_log){0};
}
