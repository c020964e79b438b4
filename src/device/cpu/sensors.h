/* Reads the CPU's sensors, as far as Linux shows them in sysfs. Virtual machines show few or none,
 * and on most systems only root can read the energy counters. */
#pragma once

#include "device/sensors_sample.h"

typedef struct cpu_sensors cpu_sensors;

/* `root` is the folder that holds sys/, which is "" on a running system. The clock and the
 * throttling are those of the logical CPU `cpu`. The power and the temperature are those of all
 * packages. */
cpu_sensors *cpu_sensors_open(const char *root, int cpu);
/* The power and the throttling cover the time since the previous reading, or since opening. */
sensor_sample cpu_sensors_read(cpu_sensors *self);
void cpu_sensors_close(cpu_sensors *self);

/* Adds the frequency governor and the microcode version to `facts`. */
void cpu_sensors_identify(const char *root, json_t *facts);
