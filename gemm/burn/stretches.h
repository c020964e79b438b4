/* Divides a burn into stretches of steady speed, in constant memory, and keeps the slow ones. It
 * only says what happened; judge/node/slowdown.h decides whether that is a fault.
 *
 * A new stretch begins when several windows in a row stray from the present one's speed. Windows
 * that stray and come back belong to no stretch, so that one stall moves no stretch's speed. If
 * they were far slower, they are kept as a dip. */
#pragma once

#include "gemm/burn/timeline.h"
#include "judge/thresholds.h"

enum { STRETCHES_KEPT = 8 };

typedef struct stretch {
    timeline_span whole;  /* all its windows, which say when it was */
    timeline_span steady; /* the windows that give its speed and its sensors' readings */
    int64_t windows;
} stretch;

/* It starts zeroed. */
typedef struct stretches {
    stretch present;
    /* These are the windows that have just strayed, all to one side. Their `steady` is the slowest
     * of them. */
    stretch straying;
    bool strays_down;
    timeline_span recent[STRETCH_WINDOWS]; /* the last of those windows */
    timeline_span fastest;                 /* the `steady` of the fastest stretch that has ended */
    stretch kept[STRETCHES_KEPT];          /* the slowest that have ended, in order of time */
    size_t kept_count;
    int64_t dips;
} stretches;

void stretches_add(stretches *self, const timeline_span *window);
/* Sets `slowdowns` and `dips` in the result's details, as they stand now. */
void stretches_write(const stretches *self, result *into);
