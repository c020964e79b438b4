/* Faults that a device shows whatever its speed: error counters, Xid events, throttling, links. The
 * rules are in health/. */
#pragma once

#include "record/run.h"

/* A finding's `cause`, where some of a GPU's health could not be read. */
#define HARDWARE_UNREAD "health_unread"

/* Adds findings from the devices' entries, the results' sensors and `details.health`, which holds
 * each GPU's report of health_stop under its id. */
void hardware_judge(run *record);
/* For a run that does not judge health: warns of each result whose GPU was throttled by a fault. */
void hardware_warn_of_throttling(run *record);
