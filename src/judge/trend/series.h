/* Turns a device's visits into series of like figures. */
#pragma once

#include "judge/trend/device.h"

typedef struct series {
    trend_device *device;
    quantity quantity;
    const trend_case *what; /* NULL for the mean of the device's cases */
    const char *model;
    point *points; /* The series owns them. */
    size_t count;
} series;

/* Start it zeroed. */
typedef struct series_list {
    series *items;
    size_t count;
} series_list;

/* These are in the units of a series. */
typedef struct quantity_scale {
    noise usual; /* what is assumed until the runs show otherwise */
    double least_noise, least_loss;
} quantity_scale;

quantity_scale series_scale(quantity which);
/* Appends those of the device's series that are long enough to test. It also sets the device's
 * `is_judged` and `moved`. */
void series_add_device(series_list *self, trend_device *device);
void series_list_clear(series_list *self);
