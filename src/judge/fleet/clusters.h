/* Splits comparable rates into the clusters that stand apart from one another. */
#pragma once

#include <stddef.h>

enum { CLUSTER_DEPTH = 4, MOST_CLUSTERS = 1 << CLUSTER_DEPTH };

typedef struct cluster {
    size_t first, count; /* These are places among the sorted rates. */
    double least, median, most;
    /* This is the median absolute deviation, scaled to match a standard deviation, as a share of
     * the median. */
    double deviation;
} cluster;

typedef struct cluster_list {
    cluster items[MOST_CLUSTERS]; /* The slowest comes first. */
    size_t count;
} cluster_list;

/* Describes `count` sorted rates from `first` on, of which there must be at least one. */
cluster cluster_of(const double *sorted, size_t first, size_t count);
/* A lone outlier is a cluster of one. No two medians are closer than the share `least_gap`. */
cluster_list clusters_find(const double *sorted, size_t count, double least_gap);
