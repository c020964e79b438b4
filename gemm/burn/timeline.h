/* A burn over time, in constant memory: windows of about a second give the burst and the worst
 * rate, and are merged into a series of at most TIMELINE_POINTS points. */
#pragma once

#include "record/result.h"

enum { TIMELINE_POINTS = 600 };
enum { READING_CLOCK, READING_POWER, READING_TEMPERATURE, READING_COUNT };

/* Sums over a span of the burn. */
typedef struct timeline_span {
    double end;               /* seconds since the burn began */
    double products, seconds; /* the device's time for them */
    double readings[READING_COUNT], reading_counts[READING_COUNT];
} timeline_span;

/* Set `work` and `window_seconds`, and zero the rest. */
typedef struct timeline {
    double work, window_seconds;
    timeline_span window, latest, burst, worst; /* the open one; then closed ones */
    timeline_span points[TIMELINE_POINTS];
    size_t point_count;
    int merges;      /* a point holds 2^this windows */
    int64_t windows; /* closed so far */
    double now;      /* of the last sample */
    double throttled_seconds;
    bool throttling_known;
} timeline;

/* One sample that ended at `now`, with the newest sensor readings. True if it closed a window. */
bool timeline_add(timeline *self, double now, int64_t products, double seconds,
                  const json_t *sensors);
/* Closes the open window, if it has anything in it. */
void timeline_flush(timeline *self);
double timeline_rate(const timeline *self, const timeline_span *span);
double timeline_reading(const timeline_span *span, int reading); /* its mean, or NaN */
/* Replaces the result's series. */
void timeline_write(const timeline *self, result *into);
