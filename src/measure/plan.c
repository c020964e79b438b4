#include "measure/plan.h"

#include "base/alloc.h"
#include "measure/axis.h"
#include "thread/watchdog.h"

#include <stdlib.h>
#include <string.h>

bench_case *plan_add(plan *self, const benchmark *kind, device *target, const json_t *params,
                     json_t *settings) {
    bench_case *added = xmalloc(sizeof *added);
    *added = (bench_case){
        .benchmark = kind,
        .device = target,
        .params = params ? json_deep_copy(params) : json_object(),
        .settings = json_incref(settings),
        .sampling = kind->sampling,
    };
    self->group_starts = xgrow(self->group_starts, self->group_count, sizeof *self->group_starts);
    self->group_starts[self->group_count++] = self->count;
    self->cases = xgrow(self->cases, self->count, sizeof *self->cases);
    self->cases[self->count++] = added;
    return added;
}

bench_case *plan_add_copy(plan *self, const bench_case *original) {
    bench_case *added =
        plan_add(self, original->benchmark, original->device, original->params, original->settings);
    json_t *params = added->params;
    *added = *original;
    added->params = params;
    return added;
}

void *plan_keep(plan *self, const void *data, size_t bytes) {
    self->kept = xgrow(self->kept, self->kept_count, sizeof *self->kept);
    return self->kept[self->kept_count++] = memcpy(xmalloc(bytes), data, bytes);
}

json_t *plan_own_settings(bench_case *spec) {
    json_t *shared = spec->settings;
    spec->settings = shared ? json_copy(shared) : json_object();
    json_decref(shared);
    return spec->settings;
}

void plan_join(plan *self, size_t first) {
    while (self->group_count > 0 && self->group_starts[self->group_count - 1] > first)
        self->group_count--;
}

case_group plan_group(const plan *self, size_t index) {
    size_t first = self->group_starts[index];
    size_t end = index + 1 < self->group_count ? self->group_starts[index + 1] : self->count;
    return (case_group){self->cases + first, end - first};
}

status plan_check_size(const plan *self) {
    return self->count <= MAX_CASES
               ? STATUS_OK
               : fail(STATUS_USAGE, "the options multiply to more than 100,000 cases");
}

void plan_clear(plan *self) {
    for (size_t i = 0; i < self->count && !watchdog_abandoned(); i++) {
        json_decref(self->cases[i]->params);
        json_decref(self->cases[i]->settings);
        free(self->cases[i]);
    }
    for (size_t i = 0; i < self->kept_count && !watchdog_abandoned(); i++)
        free(self->kept[i]);
    free(self->kept);
    free(self->cases);
    free(self->group_starts);
    *self = (plan){0};
}
