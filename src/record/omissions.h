/* Collects what was not loaded, so that nothing is left out in silence. */
#pragma once

#include "record/run.h"

#define PASSED_OVER "passed over"

/* Start it zeroed. */
typedef struct omissions {
    /* Each row has the `message`, the `file` and perhaps the `line` of something that may hold
     * results, and cannot be read. */
    json_t *unreadable;
    /* The files that plainly hold no results are counted by their reason and their extension. */
    json_t *passed_over;
} omissions;

/* `line` is 0 if the problem is not that of one record. */
void omissions_add_unreadable(omissions *self, const char *file, size_t line, const char *format,
                              ...) PRINTF_LIKE(4, 5);
void omissions_pass_over(omissions *self, const char *file, const char *reason);

/* Tells `notify` of all that was left out, since some formats have no place for it. Adds a finding
 * to `record` for each thing that is unreadable, and the rest to its table "passed over". */
void omissions_report(const omissions *self, void (*notify)(const char *format, ...), run *record);
/* Gives the first thing that is unreadable as a usage error, or STATUS_OK if there is none. */
MUST_CHECK status omissions_refuse(const omissions *self);
void omissions_clear(omissions *self);
