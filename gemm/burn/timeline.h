/* Records a burn over time, in constant memory. Samples are summed in windows of about a second of
 * load, which give the burst rate and the worst rate. The windows are merged into a series of at
 * most TIMELINE_POINTS points. */
#pragma once

#include "device/sensors_sample.h"
#include "record/result.h"

enum { TIMELINE_POINTS = 600 };

/* A span holds the sums over some interval of the burn. An empty one is zeroed. */
typedef struct timeline_span {
    double start, end; /* seconds since the burn began */
    double utc;        /* of the start, in seconds since 1970 */
    double loaded;     /* its length, less any time in which the burn paused on purpose */
    double products, multiplying; /* how many products ran, and their time on the device */
    double checking;              /* the time of their comparisons on the device */
    double cpu_seconds;           /* that the whole process used */
    sensor_totals sensors;
} timeline_span;

void span_extend(timeline_span *span, const timeline_span *later);
/* These divide the span's work by all its time under load, by the time of its products and their
 * comparisons, and by that of its products alone. `work` is that of one product. */
double span_rate(const timeline_span *span, double work);
double span_busy_rate(const timeline_span *span, double work);
double span_speed(const timeline_span *span, double work);

/* Set `work` and `window_seconds`, and zero the rest. */
typedef struct timeline {
    double work, window_seconds;
    timeline_span window;               /* the open window */
    timeline_span latest, burst, worst; /* the last, the first and the slowest closed window */
    timeline_span points[TIMELINE_POINTS];
    size_t point_count;
    int merges;      /* a point holds 2^merges windows */
    int64_t windows; /* how many windows have been closed */
    double throttled_seconds;
    bool throttling_known;
} timeline;

/* Adds one sample, and returns whether it closed a window. */
bool timeline_add(timeline *self, const timeline_span *sample);
/* Closes the open window, if it has anything in it. */
void timeline_flush(timeline *self);
/* Returns the median speed of the points that end after `since`. Unlike the median of the samples,
 * it weighs every second of multiplying alike, and unlike their mean, it is not moved by a stall.
 */
double timeline_median_speed(const timeline *self, double since);
/* Replaces the result's series. */
void timeline_write(const timeline *self, result *into);
