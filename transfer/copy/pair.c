#include "transfer/copy/pair.h"

#include "thread/watchdog.h"

status pair_open(buffer_pair *self, trial *subject) {
    watchdog_step("preparing a copy from %s to %s", location_name(self->source),
                  location_name(self->target));
    status outcome = location_allocate(self->source, self->bytes, &self->from);
    if (outcome == STATUS_OK)
        outcome = location_allocate(self->target, self->bytes, &self->to);
    if (outcome == STATUS_OK)
        outcome = location_fill(self->source, self->data, self->from, self->bytes);
    if (outcome != STATUS_OK || !props_bool(subject->spec->settings, SETTING_CHECK_EVERY_COPY))
        return outcome;
    destinations_request asked = {
        .where = self->target, .data = self->data, .bytes = self->bytes, .first = self->to};
    return destinations_open(subject, asked, &self->each);
}

status pair_close(buffer_pair *self) {
    status_keeper first = {0};
    status_keep(&first, destinations_close(self->each));
    status_keep(&first, location_release(self->target, self->to));
    status_keep(&first, location_release(self->source, self->from));
    return status_kept(&first);
}

void *pair_destination(const buffer_pair *self, int64_t copy) {
    return self->each ? destinations_at(self->each, copy) : self->to;
}

status pair_poison(const buffer_pair *self, int64_t copies) {
    return self->each
               ? destinations_poison(self->each, copies)
               : location_fill(self->target, pattern_poison(self->data), self->to, self->bytes);
}

/* If the destination is wrong, the source is checked too: if that is also wrong, the link is not to
 * blame. */
status pair_verify(const buffer_pair *self, trial *subject, int64_t copies) {
    const char *from = location_name(self->source), *to = location_name(self->target);
    status_keeper destination = {0};
    status_keep(&destination,
                self->each ? destinations_check(self->each, copies)
                           : location_check(self->target, self->data, self->to, self->bytes));
    if (destination.first != STATUS_WRONG)
        return status_kept(&destination);
    if (self->queue->device != subject->device)
        props_set(subject->result->details, KEY_CULPRIT,
                  json_pack("{s:s}", KEY_DEVICE, self->queue->device->id));
    if (location_check(self->source, self->data, self->from, self->bytes) == STATUS_WRONG)
        return fail(STATUS_WRONG, "%s -> %s: %s; the source on %s is wrong too", from, to,
                    destination.text, from);
    return fail(STATUS_WRONG, "%s -> %s: %s", from, to, destination.text);
}
