/* Holds the little that `versus` needs of one side's runs: the rates of each case, the facts that
 * describe the side, and the results that could not be used. */
#pragma once

#include "base/text_pool.h"
#include "judge/versus/case.h"
#include "judge/versus/ratio.h"

#include <pthread.h>

/* An entry is one work in one setup. */
typedef struct side_entry {
    char *key;          /* the work and the setup, as one text */
    size_t work_length; /* so many bytes at the start of the key are the work */
    json_t *work, *setup;
    char *title;
    case_kind kind;
    size_t position; /* the earliest that it has among a run's results */
    bool size_is_incidental;
    bool is_part_of_model; /* it is one of the products behind a total */
    rate_sample *samples;  /* until side_finish turns them into the estimate */
    size_t sample_count;
    rate_estimate estimate;
} side_entry;

typedef struct side {
    const char *letter, *path;
    side_entry *entries; /* side_finish sorts them by their keys */
    size_t entry_count;
    json_t *facts;  /* see facts.h */
    json_t *losses; /* maps a sentence on a run's wrong or failed results to their kind */

    /* The rest is private. */
    pthread_mutex_t lock;
    json_t *positions; /* of the entries, by their keys */
    text_pool *names;
} side;

/* Borrows the two texts. */
side *side_create(const char *letter, const char *path);
void side_destroy(side *self);
/* This is a run_visitor, so several threads may call it at once. */
void side_add_run(void *self, const run *record, const char *file);
void side_finish(side *self);

/* Orders entries by their work alone, as strcmp does. */
int side_compare_work(const side_entry *a, const side_entry *b);
const json_t *side_setup_field(const side_entry *entry, setup_field field);
