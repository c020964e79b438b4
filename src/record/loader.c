#include "record/loader.h"

#include "base/sizes.h"
#include "base/text.h"
#include "device/cpu/cpu.h"
#include "input/json_text.h"
#include "record/decode.h"
#include "record/splitter.h"
#include "thread/lock.h"
#include "thread/pool.h"
#include "thread/watchdog.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_READERS = 8, MOST_NAMED_RECORDS = 100 };
/* A file is given up after so many bad records in a row, or after several of so many bytes. */
enum { MOST_BAD_RECORDS = 1000, MOST_BAD_BYTES = 16 << 20 };

typedef struct bad_record {
    size_t position, line;
    char *problem;
} bad_record;

/* Any thread may take the next part of a file, and parses it outside the lock. */
typedef struct source {
    pthread_mutex_t lock; /* for the rest */
    char *name;
    path_kind kind;
    splitter *parts; /* NULL unless the file is open */
    bool is_finished;
    size_t part_count, record_count, run_count, used_count;
    const char *unused_because;
    bad_record *bad;
    size_t bad_count, bad_in_row, bad_bytes_in_row;
    char *ending; /* why the file was not read to its end */
} source;

typedef struct loading {
    const path_list *files;
    const loader_client *client;
    source *sources;
    atomic_size_t next;
} loading;

static void source_start(source *self, const char *name, path_kind kind) {
    *self = (source){.name = text_valid(name), .kind = kind, .is_finished = kind >= PATH_HIDDEN};
    require_zero(pthread_mutex_init(&self->lock, NULL), "pthread_mutex_init");
}

static void source_clear(source *self) {
    for (size_t i = 0; i < self->bad_count; i++)
        free(self->bad[i].problem);
    free(self->bad);
    free(self->ending);
    free(self->name);
    splitter_destroy(self->parts);
    require_zero(pthread_mutex_destroy(&self->lock), "pthread_mutex_destroy");
}

static void finish(source *self) {
    splitter_destroy(self->parts);
    self->parts = NULL;
    self->is_finished = true;
}

static void open_source(source *self, const char *path) {
    byte_stream *input;
    if (byte_stream_open(path, &input) == STATUS_OK) {
        self->parts = splitter_create(input);
    } else {
        self->ending = xstrdup(error_text());
        finish(self);
    }
}

static void give_up_if_hopeless(source *self) {
    if (self->bad_in_row < MOST_BAD_RECORDS &&
        (self->bad_in_row < 2 || self->bad_bytes_in_row < MOST_BAD_BYTES))
        return;
    self->ending = xstrdup("the rest was not read, since too many records in a row are bad");
    finish(self);
}

/* Text that is nothing like a run is a problem only in a file that should hold nothing else. */
static bool next_record(source *self, stream_part *part) {
    while (watchdog_check() == STATUS_OK && splitter_next(self->parts, part)) {
        if (self->kind == PATH_RESULTS || stream_part_may_be_run(part))
            return true;
        self->part_count++;
        free(part->text);
        free(part->problem);
    }
    return false;
}

static bool next_part(source *self, const char *path, stream_part *part, size_t *position) {
    lock_take(&self->lock);
    if (!self->is_finished && !self->parts)
        open_source(self, path);
    if (!self->is_finished)
        give_up_if_hopeless(self);
    bool found = !self->is_finished && next_record(self, part);
    if (found && !part->is_envelope && ++self->record_count > FILE_MAX_RECORDS) {
        self->ending =
            xformat("it has more than the limit of %d records, and the rest was not read",
                    FILE_MAX_RECORDS);
        free(part->text);
        free(part->problem);
        found = false;
    }
    if (found)
        *position = self->part_count++;
    else
        finish(self);
    lock_drop(&self->lock);
    return found;
}

static status decode_part(const stream_part *part, run_list *runs) {
    if (part->problem)
        return fail(STATUS_USAGE, "%s", part->problem);
    json_t *root = NULL;
    status outcome = json_text_parse_part(part->text, part->length, part->line, &root);
    if (outcome == STATUS_OK)
        outcome = part->is_envelope ? decode_envelope(root, runs) : decode_document(root, runs);
    json_decref(root);
    return outcome;
}

static void note_bad(source *self, const stream_part *part, size_t position) {
    lock_take(&self->lock);
    self->bad_in_row++;
    self->bad_bytes_in_row += part->length;
    self->bad = xgrow(self->bad, self->bad_count, sizeof *self->bad);
    self->bad[self->bad_count++] = (bad_record){position, part->line, xstrdup(error_text())};
    lock_drop(&self->lock);
}

static void hand_over(source *self, const loader_client *client, run *taken,
                      const run_origin *origin) {
    const char *unused_because = client->take(client->state, taken, origin);
    lock_take(&self->lock);
    self->bad_in_row = self->bad_bytes_in_row = 0;
    self->run_count++;
    self->used_count += !unused_because;
    self->unused_because = unused_because;
    lock_drop(&self->lock);
}

static status check(const loader_client *client) {
    status outcome = watchdog_check();
    return outcome == STATUS_OK && client->check ? client->check(client->state) : outcome;
}

static void drain(source *self, size_t file, const char *path, const loader_client *client) {
    stream_part part;
    run_origin origin = {.name = self->name, .file = file};
    while (check(client) == STATUS_OK && next_part(self, path, &part, &origin.position)) {
        run_list runs = {0};
        if (decode_part(&part, &runs) != STATUS_OK)
            note_bad(self, &part, origin.position);
        free(part.text);
        free(part.problem);
        for (size_t i = 0; i < runs.count; i++) {
            origin.bytes = part.length / runs.count;
            hand_over(self, client, runs.items[i], &origin);
        }
        free((void *)runs.items);
    }
}

/* Each thread takes files of its own. When none is left, it helps with those that are still open.
 */
static void read_files(void *argument, int thread_index, int thread_count) {
    loading *job = argument;
    (void)thread_index, (void)thread_count;
    for (size_t i; (i = job->next++) < job->files->count;)
        drain(&job->sources[i], i, job->files->items[i], job->client);
    for (size_t i = 0; i < job->files->count; i++)
        drain(&job->sources[i], i, job->files->items[i], job->client);
}

static int by_position(const void *left, const void *right) {
    const bad_record *a = left, *b = right;
    return (a->position > b->position) - (a->position < b->position);
}

/* A file without any run is named once, by its first problem. */
static void report_bad_records(source *self, omissions *left_out) {
    qsort(self->bad, self->bad_count, sizeof *self->bad, by_position);
    size_t named = size_min(self->bad_count, self->run_count ? MOST_NAMED_RECORDS : 1);
    for (const bad_record *each = self->bad; each < self->bad + named; each++)
        if (each->position == 0 && !self->run_count)
            omissions_add_unreadable(left_out, self->name, 0, "%s", each->problem);
        else
            omissions_add_unreadable(left_out, self->name, each->line, "line %zu (record %zu): %s",
                                     each->line, each->position + 1, each->problem);
    if (self->run_count && self->bad_count > named)
        omissions_add_unreadable(left_out, self->name, self->bad[named].line,
                                 "%zu more records cannot be read, from line %zu on",
                                 self->bad_count - named, self->bad[named].line);
}

/* Returns whether the file holds results, or may do so. */
static bool report_source(source *self, omissions *left_out) {
    if (self->kind == PATH_SPECIAL && path_says_json(self->name))
        self->ending = xstrdup("it is not a regular file, and a pipe is read only if it is named");
    if (self->bad_count)
        report_bad_records(self, left_out);
    if (self->ending && (self->run_count || !self->bad_count))
        omissions_add_unreadable(left_out, self->name, 0, "%s", self->ending);
    if (self->used_count || self->bad_count || self->ending)
        return true;
    omissions_pass_over(left_out, self->name,
                        self->run_count              ? self->unused_because
                        : self->kind == PATH_HIDDEN  ? "hidden"
                        : self->kind == PATH_SPECIAL ? "not a regular file"
                                                     : "no results in JSON");
    return self->run_count > 0;
}

static status report_sources(const loading *job, omissions *left_out) {
    const path_list *files = job->files;
    /* This counts the files before each one that hold results. */
    size_t *holding = xcalloc(files->count + 1, sizeof *holding);
    for (size_t i = 0; i < files->count; i++)
        holding[i + 1] = holding[i] + report_source(&job->sources[i], left_out);
    status outcome = STATUS_OK;
    for (size_t i = 0; i < files->folder_count && outcome == STATUS_OK; i++)
        if (holding[files->folders[i].end] == holding[files->folders[i].first])
            outcome = path_refuse_folder(files->folders[i].path);
    free(holding);
    return outcome;
}

status loader_read(const path_list *files, const loader_client *client, omissions *left_out) {
    loading job = {files, client, xcalloc(files->count, sizeof *job.sources), 0};
    for (size_t i = 0; i < files->count; i++)
        source_start(&job.sources[i],
                     path_is_standard_input(files->items[i]) ? "standard input" : files->items[i],
                     files->kinds[i]);
    /* Freeing a run fills glibc's fast bins, which then cost more to merge than they saved. */
    (void)mallopt(M_MXFAST, 0); /* Only speed depends on it. */
    thread_pool *readers = NULL;
    status outcome =
        pool_create((int)size_min((size_t)cpu_device()->units, MOST_READERS), &readers);
    if (outcome == STATUS_OK) {
        pool_run(readers, read_files, &job);
        outcome = check(client);
    }
    pool_destroy(readers);
    if (outcome == STATUS_OK)
        outcome = report_sources(&job, left_out);
    for (size_t i = 0; i < files->count; i++)
        source_clear(&job.sources[i]);
    free(job.sources);
    return outcome;
}

void loader_read_text(const char *text, size_t length, const loader_client *client,
                      omissions *left_out) {
    source only;
    source_start(&only, "the text", PATH_RESULTS);
    only.parts = splitter_create(byte_stream_of(text, length));
    drain(&only, 0, "", client);
    report_source(&only, left_out);
    source_clear(&only);
}
