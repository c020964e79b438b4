/* Finds the error counters of a GPU's memory that are growing. */
#pragma once

#include "judge/trend/device.h"

typedef struct counter_text {
    const char *key;   /* its column */
    const char *cause; /* as in the health findings of one run */
    const char *words, *remedy;
} counter_text;

const counter_text *counter_describe(counter_kind which);
/* Returns the visit's last reading of the counter, or NaN. */
double counter_reading(const trend_visit *visit, counter_kind which);
growth counter_growth(const trend_device *device, counter_kind which);
