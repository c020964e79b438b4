#include "gemm/burn/stretches.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

/* The comparisons count, since they slow down most when the memory does. The host's time between
 * batches does not, since that is no fault of the device. */
static double speed_of(const timeline_span *span) {
    return span_busy_rate(span, 1);
}

static bool is_brief(const stretch *self) {
    return self->windows < STRETCH_WINDOWS || self->whole.loaded < STRETCH_SECONDS;
}

static bool matters_less(const stretch *one, const stretch *other) {
    return is_brief(one) != is_brief(other) ? is_brief(one)
                                            : speed_of(&one->steady) > speed_of(&other->steady);
}

static void keep(stretches *self, const stretch *ended) {
    if (self->kept_count == STRETCHES_KEPT) {
        stretch *least = self->kept, *end = self->kept + self->kept_count;
        for (stretch *each = self->kept; each < end; each++)
            least = matters_less(each, least) ? each : least;
        if (!matters_less(least, ended))
            return;
        memmove(least, least + 1, (size_t)(end - least - 1) * sizeof *least);
        self->kept_count--;
    }
    self->kept[self->kept_count++] = *ended;
}

static bool is_dipping(const stretches *self) {
    const timeline_span *whole = &self->straying.whole;
    double lost = (whole->multiplying + whole->checking) *
                  (1 - speed_of(whole) / speed_of(&self->present.steady));
    return lost >= DIP_LOST_SECONDS &&
           speed_of(&self->straying.steady) < DIP_SHARE * speed_of(&self->present.steady);
}

static void stop_straying(stretches *self) {
    if (is_dipping(self)) {
        keep(self, &self->straying);
        self->dips++;
    }
    self->straying = (stretch){0};
}

static int compare_speeds(const void *left, const void *right) {
    return (speed_of(left) > speed_of(right)) - (speed_of(left) < speed_of(right));
}

/* The first window that strayed is partly of the old speed, and another may hold a stall, so the
 * new speed is that of the middle one. */
static void begin_stretch(stretches *self) {
    keep(self, &self->present);
    if (!(speed_of(&self->fastest) > speed_of(&self->present.steady)))
        self->fastest = self->present.steady;
    qsort(self->recent, STRETCH_WINDOWS, sizeof *self->recent, compare_speeds);
    self->present = self->straying;
    self->present.steady = self->recent[STRETCH_WINDOWS / 2];
    self->straying = (stretch){0};
}

void stretches_add(stretches *self, const timeline_span *window) {
    stretch *present = &self->present, *straying = &self->straying;
    double share = speed_of(window) / speed_of(&present->steady); /* NaN for the first window */
    bool is_slower = share < STEADY_SHARE, strays = is_slower || share > 1 / STEADY_SHARE;
    if (!strays || is_slower != self->strays_down)
        stop_straying(self);
    if (!strays) {
        span_extend(&present->whole, window);
        span_extend(&present->steady, window);
        present->windows++;
        return;
    }
    self->strays_down = is_slower;
    self->recent[straying->windows++ % STRETCH_WINDOWS] = *window;
    span_extend(&straying->whole, window);
    if (!(speed_of(&straying->steady) < speed_of(window)))
        straying->steady = *window;
    if (!is_brief(straying))
        begin_stretch(self);
}

static void describe(const stretch *self, const timeline_span *fastest, double work, json_t *list) {
    if (!(speed_of(&self->steady) <
          (is_brief(self) ? DIP_SHARE : STEADY_SHARE) * speed_of(fastest)))
        return;
    json_t *entry = json_object(), *sensors = sensor_totals_describe(&self->steady.sensors);
    props_set_real(sensors, KEY_BUSY_CORES, self->steady.cpu_seconds / self->steady.loaded);
    props_set_text(entry, KEY_TIME, clock_utc_of(self->whole.utc).text);
    props_set_real(entry, KEY_AT_SECONDS, self->whole.start);
    props_set_real(entry, KEY_SECONDS, self->whole.end - self->whole.start);
    props_set_bool(entry, KEY_IS_DIP, is_brief(self));
    props_set_real(entry, KEY_MULTIPLYING, span_speed(&self->steady, work));
    props_set_real(entry, KEY_BUSY_RATE, span_busy_rate(&self->steady, work));
    props_set_real(entry, KEY_FASTEST, span_busy_rate(fastest, work));
    props_set_real(entry, KEY_FASTEST_CLOCK_MHZ,
                   sensor_totals_mean(&fastest->sensors, SENSOR_CLOCK));
    props_set(entry, KEY_SENSORS, sensors);
    list_add(list, entry);
}

void stretches_write(const stretches *self, result *into) {
    const timeline_span *fastest = speed_of(&self->fastest) > speed_of(&self->present.steady)
                                       ? &self->fastest
                                       : &self->present.steady;
    json_t *list = json_array();
    for (size_t i = 0; i < self->kept_count; i++)
        describe(&self->kept[i], fastest, into->work, list);
    describe(&self->present, fastest, into->work, list);
    if (is_dipping(self))
        describe(&self->straying, fastest, into->work, list);
    props_set(into->details, KEY_SLOWDOWNS, list);
    props_set_int(into->details, KEY_DIPS, self->dips + is_dipping(self));
}
