/* Divides what a result says about itself into its work, which must be equal on both sides, and its
 * setup, which is what did the work and may differ. */
#pragma once

#include "record/run.h"

/* Rows are shown in this order. */
typedef enum case_kind {
    CASE_WHOLE_MODEL,
    CASE_PRODUCT,
    CASE_MEMORY,
    CASE_COPY,
    CASE_COLLECTIVE,
} case_kind;

/* A setup is a list with these fields, any of which may be null. When a side has one work in
 * several setups, an earlier field counts for more in choosing their partners. */
typedef enum setup_field {
    SETUP_DEVICE_KIND,
    SETUP_MODEL,
    SETUP_ENGINE,
    SETUP_THREADS,
    SETUP_METHOD,
    SETUP_SIZE, /* of a copy or a memory kernel; see case_size_is_incidental */
    SETUP_PAIR, /* the two GPUs of a copy, if their model's pairs differ by design */
    SETUP_PATH,
    SETUP_MEDIUM,
    SETUP_STAGED,
    SETUP_BOUNCE_BLOCKS,
    SETUP_OPERANDS, /* whether a model's weights fitted in the cache */
    SETUP_NAME,     /* from the shapes file or the model */
    SETUP_FIELDS,
} setup_field;

/* Returns a new list of the work and the setup. The work is a flat object of the benchmark, the
 * unit and the parameters. */
json_t *case_describe(const run *record, const result *measured);
case_kind case_kind_of(const result *measured);
/* Tells whether the transfer is so large that another such size measures the same thing. Default
 * sizes follow from a device's cache, so they differ between models. */
bool case_size_is_incidental(const run *record, const result *measured);

/* Returns a text such as "bf16 gemm 8192x8192x8192, layout nt", given the result's
 * likeness_group_title. `size` may be NULL. The caller frees the text. */
char *case_text(const char *title, const json_t *work, const json_t *size);
/* Returns a text such as "16 threads", or NULL for a null. The caller frees it. */
char *case_setup_phrase(setup_field field, const json_t *value);
