/* A device's history, and what the judges make of it. */
#pragma once

#include "judge/trend/change.h"
#include "judge/trend/history.h"

/* A series holds the logarithm of a rate, or the negative of a temperature. */
typedef enum quantity { QUANTITY_RATE, QUANTITY_HEAT, QUANTITY_COUNT } quantity;

/* A loss is a change that was found, as it shows in the device's own figures. */
typedef struct loss {
    change shape;           /* The rest holds only if this is found. */
    const trend_case *what; /* the case that lost most, or NULL for all cases together */
    change_fit fit;
    size_t cases; /* how many cases show a loss by themselves */
} loss;

/* This is how far a counter has grown lately. */
typedef struct growth {
    bool is_found;
    double amount;
    double since; /* the date of the run that first showed it */
} growth;

typedef struct trend_device {
    const trend_visit *visits; /* in order of date */
    size_t count;
    const trend_visit *last;
    const trend_visit *worst; /* the latest of the visits with the worst fault, or NULL */
    size_t fault_count;
    bool is_judged;   /* One of its cases has enough runs. */
    bool is_last_low; /* see change */
    bool shares_loss; /* It is part of a fleet that has become slower. */
    /* This is the change from its first runs to its last, in a series' units, or NaN. */
    double moved[QUANTITY_COUNT];
    loss losses[QUANTITY_COUNT];
    growth growths[COUNTER_COUNT];
} trend_device;

/* This is a loss that the devices of one model share. */
typedef struct shared_loss {
    quantity quantity;
    const char *model;
    const char *host; /* if they all have the same, or else NULL */
    size_t devices;
    loss loss;
} shared_loss;

typedef struct trend {
    trend_device *devices;
    shared_loss *shared;
    size_t device_count, shared_count;
} trend;

static inline bool device_is_worse(const trend_device *self) {
    bool is_worse = false;
    for (quantity i = 0; i < QUANTITY_COUNT; i++)
        is_worse |= self->losses[i].shape.is_found;
    for (counter_kind i = 0; i < COUNTER_COUNT; i++)
        is_worse |= self->growths[i].is_found;
    return is_worse;
}
