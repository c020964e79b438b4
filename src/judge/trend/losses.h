/* Finds the devices whose rates fall or whose temperatures rise, and the losses that a fleet
 * shares. */
#pragma once

#include "judge/trend/device.h"

/* Fills in each device's losses and what goes with them, and the trend's shared losses. */
void losses_find(trend *self);
