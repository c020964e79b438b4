#include "judge/trend/rounds.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "base/stats.h"
#include "judge/thresholds.h"

#include <stdlib.h>

enum { POLISHING_PASSES = 3 };

typedef struct member {
    point *point;
    size_t owner; /* the position of its series */
} member;

typedef struct rounds {
    size_t quorum;   /* how many devices make a round */
    member *members; /* all the group's points, in order of time */
    size_t total;
    size_t *seen, stamp; /* A device has been seen in this sweep if its entry equals the stamp. */
    double *scratch;
} rounds;

static int by_time(const void *left, const void *right) {
    const member *one = left, *other = right;
    int order = number_order(one->point->time, other->point->time);
    return order ? order : number_order((double)one->owner, (double)other->owner);
}

static bool is_first_sight(rounds *self, size_t position) {
    size_t *seen = &self->seen[self->members[position].owner];
    bool is_first = *seen != self->stamp;
    *seen = self->stamp;
    return is_first;
}

static double pause_before(const rounds *self, size_t position) {
    return self->members[position].point->time - self->members[position - 1].point->time;
}

/* A round is over when it has its quorum and a device comes again. It is cut at the longest pause
 * in its later half, so that a device that missed it does not bring in its next run. */
static size_t round_end(rounds *self, size_t first) {
    size_t end = first;
    self->stamp++;
    for (size_t devices = 0; end < self->total; end++)
        if (is_first_sight(self, end))
            devices++;
        else if (devices >= self->quorum)
            break;
    if (end == self->total)
        return end;
    size_t cut = end;
    for (size_t i = end - 1; i > (first + end) / 2; i--)
        cut = pause_before(self, i) > pause_before(self, cut) ? i : cut;
    return cut;
}

/* Each device has one vote, however often it ran. A last round with few devices keeps the level of
 * the one before, or they would be held only against themselves. */
static size_t subtract_levels(rounds *self, const double *own_levels, point *levels) {
    size_t count = 0;
    double level = 0;
    for (size_t first = 0, end; first < self->total; first = end) {
        end = round_end(self, first);
        size_t votes = 0;
        self->stamp++;
        for (size_t i = first; i < end; i++)
            if (is_first_sight(self, i))
                self->scratch[votes++] =
                    self->members[i].point->value - own_levels[self->members[i].owner];
        if (end < self->total || votes >= self->quorum) {
            level = stats_median(self->scratch, votes);
            levels[count].time = self->members[first].point->time;
            levels[count++].value += level;
        }
        for (size_t i = first; i < end; i++)
            self->members[i].point->value -= level;
    }
    return count;
}

/* This is Tukey's median polish: the devices' levels and the rounds' are found in turn, so that a
 * device that joined late does not move the rounds. */
series rounds_subtract(series *group, size_t count) {
    series common = {.quantity = group->quantity, .what = group->what, .model = group->model};
    if (count < TREND_LEAST_FLEET)
        return common;
    rounds self = {.quorum = size_max(TREND_LEAST_FLEET, count / 2)};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < group[i].count; j++) {
            self.members = xgrow(self.members, self.total, sizeof *self.members);
            self.members[self.total++] = (member){&group[i].points[j], i};
        }
    if (!self.members)
        return common;
    qsort(self.members, self.total, sizeof *self.members, by_time);
    self.seen = xcalloc(count, sizeof *self.seen);
    self.scratch = xcalloc(self.total, sizeof *self.scratch);
    common.points = xcalloc(self.total, sizeof *common.points);
    double *own_levels = xcalloc(count, sizeof *own_levels);
    for (int pass = 0; pass < POLISHING_PASSES; pass++) {
        for (size_t i = 0; i < count; i++) {
            for (size_t j = 0; j < group[i].count; j++)
                self.scratch[j] = group[i].points[j].value;
            own_levels[i] = stats_median(self.scratch, group[i].count);
        }
        common.count = subtract_levels(&self, own_levels, common.points);
    }
    free(own_levels);
    free(self.scratch);
    free(self.seen);
    free(self.members);
    return common;
}
