#include "measure/trial_link.h"

#include "thread/lock.h"

#include <stdio.h>

void trial_publish(trial *self) {
    result *copy = result_copy(self->result);
    if (copy->status != RESULT_OK)
        result_reject(copy, copy->status, copy->reason); /* an unverified result shows no rate */
    lock_take(&self->link->lock);
    result_destroy(self->link->published);
    self->link->published = copy;
    lock_drop(&self->link->lock);
}

void trial_status(trial *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    lock_take(&self->link->lock);
    vsnprintf(self->link->status_line.text, sizeof self->link->status_line.text, format, arguments);
    lock_drop(&self->link->lock);
    va_end(arguments);
}

double trial_group_start(trial *self, double proposed) {
    double agreed = 0;
    return atomic_compare_exchange_strong(&self->link->group->start, &agreed, proposed) ? proposed
                                                                                        : agreed;
}

bool trial_group_reached(const trial *self, trial_phase phase) {
    for (size_t i = 0; i < self->link->group_size; i++) {
        const trial_link *other = &self->link->group[i];
        if (other != self->link && other->phase < phase && !other->excused)
            return false;
    }
    return true;
}
