#include "judge/fleet/reading.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "base/text.h"
#include "device/cpu/cpu.h"
#include "judge/fleet/fleet.h"
#include "thread/pool.h"
#include "thread/watchdog.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_READERS = 8 };

typedef struct reading {
    const path_list *files;
    run_visitor *visit;
    void *state;
    atomic_size_t next;
    char **errors; /* for each file */
} reading;

static bool is_made_from_other_runs(const run *record) {
    const char *command = props_text(record->details, KEY_SUBCOMMAND);
    return command &&
           text_find(SUBCOMMAND_COMPARE "," SUBCOMMAND_VERSUS "," SUBCOMMAND_TREND, command) >= 0;
}

static void read_files(void *argument, int thread_index, int thread_count) {
    reading *job = argument;
    (void)thread_index, (void)thread_count;
    for (size_t i; (i = job->next++) < job->files->count && watchdog_check() == STATUS_OK;) {
        run_list runs = {0};
        if (load_file(job->files->items[i], &runs) != STATUS_OK)
            job->errors[i] = xstrdup(error_text());
        char *file = text_valid(job->files->items[i]);
        for (size_t j = 0; j < runs.count; j++)
            if (!is_made_from_other_runs(runs.items[j]))
                job->visit(job->state, runs.items[j], file);
        free(file);
        run_list_clear(&runs);
    }
}

status reading_visit(const measure_context *context, const path_list *files, run_visitor *visit,
                     void *state) {
    reading job = {files, visit, state, 0, xcalloc(files->count, sizeof *job.errors)};
    thread_pool *readers = NULL;
    size_t threads = size_min(size_min((size_t)cpu_device()->units, MOST_READERS), files->count);
    status outcome = pool_create((int)threads, &readers);
    if (outcome == STATUS_OK)
        pool_run(readers, read_files, &job);
    pool_destroy(readers);
    for (size_t i = 0; i < files->count; i++) {
        if (job.errors[i]) {
            finding *added = fleet_report(context->record, NULL, NULL, VERDICT_INCOMPLETE,
                                          "unreadable", "%s", job.errors[i]);
            props_set_text(added->details, KEY_FILE, files->items[i]);
            /* A report that only lists hosts has no place for this finding. */
            context->observer.notify("%s", job.errors[i]);
        }
        free(job.errors[i]);
    }
    free(job.errors);
    return outcome == STATUS_OK ? watchdog_check() : outcome;
}
