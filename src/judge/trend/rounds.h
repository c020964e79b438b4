/* Separates what like devices have in common on each date from what is each device's own. A round
 * is a stretch of time in which most of the devices were measured once. */
#pragma once

#include "judge/trend/series.h"

/* Takes like series of several devices, and subtracts the level of its round from each point.
 * Returns those levels as a new series, which is empty if the devices are too few. */
series rounds_subtract(series *group, size_t count);
