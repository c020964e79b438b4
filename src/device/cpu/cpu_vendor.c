#include "device/cpu/cpu_vendor.h"

#include "device/cpu/sensors.h"
#include "device/device.h"

#include <sched.h>

static void identify(device *cpu) {
    cpu_sensors_identify("", cpu->facts);
}

static void *open_sensors(void) {
    return cpu_sensors_open("", sched_getcpu());
}

static sensor_sample read_sensors(const device *cpu, void *history) {
    (void)cpu;
    return cpu_sensors_read(history);
}

static void close_sensors(void *history) {
    cpu_sensors_close(history);
}

const vendor_ops cpu_vendor_ops = {
    .identify = identify,
    .open_sensors = open_sensors,
    .read_sensors = read_sensors,
    .close_sensors = close_sensors,
};
