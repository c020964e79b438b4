/* Judges the faults that a device shows whatever its speed: error counters, Xid events, throttling
 * and links. The rules are in health/. */
#pragma once

#include "record/run.h"

/* These are values of a finding's `cause`: some of a GPU's health could not be read, or its ECC is
 * off. */
#define HARDWARE_UNREAD "health_unread"
#define HARDWARE_ECC_OFF "ecc_off"

/* Adds findings from the devices' entries, the results' sensors and `details.health`, which holds
 * each GPU's report of health_stop under its id. */
void hardware_judge(run *record);
/* Does the same for the draft of a run that is still being measured, but only for the driver's
 * reports, the memory's counters and throttling. */
void hardware_judge_so_far(run *draft);
/* Adds a warning to each result whose GPU was throttled by a fault. It is for runs that do not call
 * hardware_judge. */
void hardware_warn_of_throttling(run *record);
