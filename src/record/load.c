#include "record/load.h"

#include "base/units.h"
#include "record/loader.h"
#include "record/sharing.h"
#include "thread/lock.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct held_run {
    run *record;
    size_t file, position, arrival;
} held_run;

typedef struct holder {
    pthread_mutex_t lock; /* for adding a run */
    held_run *runs;
    atomic_size_t count, bytes;
} holder;

static const char *hold(void *state, run *taken, const run_origin *origin) {
    holder *self = state;
    lock_take(&self->lock);
    const run *model = self->count ? self->runs[self->count - 1].record : NULL;
    lock_drop(&self->lock);
    if (model)
        run_share_values(taken, model);
    lock_take(&self->lock);
    self->runs = xgrow(self->runs, self->count, sizeof *self->runs);
    self->runs[self->count] = (held_run){taken, origin->file, origin->position, self->count};
    self->count++;
    self->bytes += origin->bytes;
    lock_drop(&self->lock);
    return NULL;
}

/* A bundle of these runs must load again, even with one more for what was unreadable. */
static status check_room(void *state) {
    const holder *self = state;
    if (self->count < FILE_MAX_RECORDS && self->bytes <= LOAD_MAX_BYTES)
        return STATUS_OK;
    return fail(STATUS_USAGE, "the files reach the limit of %d runs or %s that are held at once",
                FILE_MAX_RECORDS, format_bytes(LOAD_MAX_BYTES).text);
}

static int by_origin(const void *left, const void *right) {
    const held_run *a = left, *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void move_in_order(holder *self, run_list *runs) {
    if (self->count)
        qsort(self->runs, self->count, sizeof *self->runs, by_origin);
    for (size_t i = 0; i < self->count; i++)
        run_list_add(runs, self->runs[i].record);
    free(self->runs);
}

static status load_files(const path_list *files, run_list *runs, omissions *left_out) {
    holder held = {.lock = PTHREAD_MUTEX_INITIALIZER};
    status outcome = loader_read(files, &(loader_client){hold, &held, check_room}, left_out);
    move_in_order(&held, runs);
    return outcome;
}

status load_text(const char *text, size_t length, run_list *runs) {
    holder held = {.lock = PTHREAD_MUTEX_INITIALIZER};
    omissions left_out = {0};
    loader_read_text(text, length, &(loader_client){.take = hold, .state = &held}, &left_out);
    move_in_order(&held, runs);
    status outcome = omissions_refuse(&left_out);
    omissions_clear(&left_out);
    return outcome;
}

status load_file(const char *path, run_list *runs) {
    path_list files = {0};
    omissions left_out = {0};
    path_list_add(&files, path, PATH_RESULTS);
    status outcome = load_files(&files, runs, &left_out);
    outcome = outcome == STATUS_OK ? omissions_refuse(&left_out)
                                   : fail(outcome, "%.400s: %s", path, error_text());
    omissions_clear(&left_out);
    path_list_clear(&files);
    return outcome;
}

status load_paths(const json_t *paths, void (*notify)(const char *format, ...), run_list *runs) {
    path_list files = {0};
    omissions left_out = {0};
    status outcome = path_list_expand(&files, paths);
    if (outcome == STATUS_OK)
        outcome = load_files(&files, runs, &left_out);
    if (outcome == STATUS_OK && runs->count == 0)
        outcome = omissions_refuse(&left_out);
    if (outcome == STATUS_OK) {
        run *unreadable = run_create();
        omissions_report(&left_out, notify, unreadable);
        if (unreadable->finding_count)
            run_list_add(runs, unreadable);
        else
            run_destroy(unreadable);
    } else {
        run_list_clear(runs); /* A part of the runs must not be shown as if it were all. */
    }
    omissions_clear(&left_out);
    path_list_clear(&files);
    return outcome;
}
