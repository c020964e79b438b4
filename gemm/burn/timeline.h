/* Records a burn over time, in constant memory. Samples are summed in windows of about a second,
 * which give the burst rate and the worst rate. The windows are merged into a series of at most
 * TIMELINE_POINTS points. */
#pragma once

#include "record/result.h"

enum { TIMELINE_POINTS = 600 };
enum { READING_CLOCK, READING_POWER, READING_TEMPERATURE, READING_COUNT };

/* A span holds the sums over some interval of the burn. */
typedef struct timeline_span {
    double end;               /* seconds since the burn began */
    double products, seconds; /* how many products ran, and their time on the device */
    double readings[READING_COUNT], reading_counts[READING_COUNT];
} timeline_span;

/* Set `work` and `window_seconds`, and zero the rest. */
typedef struct timeline {
    double work, window_seconds;
    timeline_span window;               /* the open window */
    timeline_span latest, burst, worst; /* the last, the first and the slowest closed window */
    timeline_span points[TIMELINE_POINTS];
    size_t point_count;
    int merges;      /* a point holds 2^merges windows */
    int64_t windows; /* how many windows have been closed */
    double now;      /* when the last sample ended */
    double throttled_seconds;
    bool throttling_known;
} timeline;

/* Adds a sample that ended at `now`, with the newest sensor readings. Returns whether it closed a
 * window. */
bool timeline_add(timeline *self, double now, int64_t products, double seconds,
                  const json_t *sensors);
/* Closes the open window, if it has anything in it. */
void timeline_flush(timeline *self);
double timeline_rate(const timeline *self, const timeline_span *span);
/* Returns the mean of a reading over the span, or NaN if there was none. */
double timeline_reading(const timeline_span *span, int reading);
/* Replaces the result's series. */
void timeline_write(const timeline *self, result *into);
