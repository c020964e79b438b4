/* An axis is a named list of values, and a sweep has a case for every combination of its axes.
 * Every option of a command is described as an axis, which says how its text becomes values and
 * what its help is. */
#pragma once

#include "base/props.h"

enum { MAX_CASES = 100000 };

typedef enum axis_kind {
    AXIS_FLAG,     /* takes no value */
    AXIS_TEXT,     /* exactly as typed: not split at commas, and perhaps not UTF-8 */
    AXIS_COUNT,    /* JSON integer */
    AXIS_BYTES,    /* JSON integer */
    AXIS_DURATION, /* JSON real, seconds */
    AXIS_NUMBER,   /* JSON real */
    AXIS_PERCENT,  /* JSON real, 5 for 5% */
    AXIS_CHOICE,   /* JSON string, as `choices` spells it */
    AXIS_DTYPE,    /* JSON string, the type's own name; `choices` narrows the types */
} axis_kind;

typedef struct axis {
    const char *name; /* without dashes; NULL ends a table */
    char letter;      /* short form, or 0 */
    axis_kind kind;
    bool many;            /* takes lists and ranges, and may be repeated */
    bool zero;            /* 0 is allowed; otherwise numbers must be above it */
    double max;           /* 0 for no bound but the type's */
    const char *choices;  /* comma-separated */
    const char *fallback; /* the default, as it would be typed, or NULL */
    const char *value;    /* its placeholder in help: N, FILE */
    const char *help;
} axis;

/* Appends the values of `text` (4096, or 1024,4096, or 1KiB:1GiB:x4) to a list. The error names the
 * option, the value and what is allowed. */
MUST_CHECK status axis_parse(const axis *row, const char *text, json_t *values);
/* Returns a new object with the entries of `axes` that `names` lists, in that order. The last of
 * `names` is NULL. */
json_t *axes_pick(const json_t *axes, const char *const *names);
/* Turns {name: [values]} into a new list with a {name: value} for each combination, in which the
 * last name changes fastest. An empty list leaves its name out. More than MAX_CASES is a usage
 * error. */
MUST_CHECK status axes_expand(const json_t *axes, json_t **combinations);
/* Does the same for the axes that axes_pick gives. */
MUST_CHECK status axes_expand_named(const json_t *axes, const char *const *names,
                                    json_t **combinations);
