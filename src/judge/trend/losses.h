/* Finds the devices whose rates fall or whose temperatures rise, and the losses that a fleet
 * shares.
 *
 * Each case of a device is a series, and so is the mean of its cases. A burst of runs counts as one
 * point, and so do a run's copies to its several peers. With three or more like devices, their
 * median on each date is subtracted, and is tested as a series itself; if a quarter of the devices
 * clearly lack its loss, nothing is subtracted. The best step or straight decline gets a t test,
 * with the noise of the device, that of like devices, and an assumed 1% that fades as runs add up.
 */
#pragma once

#include "judge/trend/device.h"

/* Fills in each device's losses and what goes with them, and the trend's shared losses. */
void losses_find(trend *self);
