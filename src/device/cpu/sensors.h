/* The CPU's sensors, as far as Linux shows them in sysfs. Virtual machines show few or none, and
 * most systems keep the energy counters for root. */
#pragma once

#include "device/sensors_sample.h"

typedef struct cpu_sensors cpu_sensors;

/* `root` is the folder that holds sys/: "" on a running system. The clock and the throttling are
 * those of the logical CPU `cpu`; power and temperature are those of all packages. */
cpu_sensors *cpu_sensors_open(const char *root, int cpu);
/* Power and throttling are over the time since the reading before, or since opening. */
sensor_sample cpu_sensors_read(cpu_sensors *self);
void cpu_sensors_close(cpu_sensors *self);

/* Adds governor and microcode to `facts`. */
void cpu_sensors_identify(const char *root, json_t *facts);
