#include "device/cpu/sensors.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SOURCES 64
/* The energy counter is updated about once a millisecond, so a shorter interval gives noise. */
#define SHORTEST_POWER_SECONDS 0.01

typedef struct folders {
    int count;
    char *paths[MAX_SOURCES];
} folders;

struct cpu_sensors {
    char *core;
    folders packages, thermometers;
    double when, microjoules[MAX_SOURCES], throttle_events;
};

typedef struct word {
    char text[64];
} word;

static bool read_word(const char *folder, const char *name, word *line) {
    char *path = xformat("%s/%s", folder, name);
    bool found = text_read_line(path, line->text, sizeof line->text);
    free(path);
    return found;
}

static double read_number(const char *folder, const char *name) {
    word line;
    double number;
    return read_word(folder, name, &line) && parse_number(line.text, &number) ? number : NAN;
}

/* Looks through the sysfs folders STEM0, STEM1 and so on. Returns those whose `name` file, up to
 * any dash, is one of `names`. */
static folders find_named(const char *root, const char *stem, const char *names) {
    folders found = {0};
    bool exists = true;
    for (int i = 0; exists && i < MAX_SOURCES; i++) {
        char *folder = xformat("%s/sys/class/%s%d", root, stem, i);
        word name = {""};
        exists = read_word(folder, "name", &name);
        name.text[strcspn(name.text, "-")] = '\0';
        if (exists && text_find(names, name.text) >= 0)
            found.paths[found.count++] = folder;
        else
            free(folder);
    }
    return found;
}

/* A counter that has wrapped gives no reading. */
static double read_power(cpu_sensors *self) {
    double now = clock_now(), seconds = now - self->when;
    double joules = self->packages.count ? 0 : NAN;
    for (int i = 0; i < self->packages.count; i++) {
        double counter = read_number(self->packages.paths[i], "energy_uj");
        joules += counter > self->microjoules[i] ? (counter - self->microjoules[i]) / 1e6 : NAN;
        self->microjoules[i] = counter;
    }
    self->when = now;
    return seconds >= SHORTEST_POWER_SECONDS ? joules / seconds : NAN;
}

static double read_throttle_events(const cpu_sensors *self) {
    return read_number(self->core, "thermal_throttle/core_throttle_count") +
           read_number(self->core, "thermal_throttle/package_throttle_count");
}

cpu_sensors *cpu_sensors_open(const char *root, int cpu) {
    cpu_sensors *self = xcalloc(1, sizeof *self);
    self->core = xformat("%s/sys/devices/system/cpu/cpu%d", root, cpu);
    self->packages = find_named(root, "powercap/intel-rapl:", "package");
    self->thermometers = find_named(root, "hwmon/hwmon", "coretemp,k10temp,zenpower,cpu_thermal");
    read_power(self);
    self->throttle_events = read_throttle_events(self);
    return self;
}

sensor_sample cpu_sensors_read(cpu_sensors *self) {
    sensor_sample sample = sensor_sample_unknown();
    sample.values[SENSOR_CLOCK] = read_number(self->core, "cpufreq/scaling_cur_freq") / 1e3;
    sample.values[SENSOR_POWER] = read_power(self);
    for (int i = 0; i < self->thermometers.count; i++)
        sample.values[SENSOR_TEMPERATURE] =
            fmax(sample.values[SENSOR_TEMPERATURE],
                 read_number(self->thermometers.paths[i], "temp1_input") / 1e3);
    double events = read_throttle_events(self);
    sample.knows_throttle = !isnan(events - self->throttle_events);
    sample.throttled[THROTTLE_HW_THERMAL] = events > self->throttle_events;
    self->throttle_events = events;
    return sample;
}

static void folders_clear(folders *self) {
    for (int i = 0; i < self->count; i++)
        free(self->paths[i]);
}

void cpu_sensors_close(cpu_sensors *self) {
    folders_clear(&self->thermometers);
    folders_clear(&self->packages);
    free(self->core);
    free(self);
}

void cpu_sensors_identify(const char *root, json_t *facts) {
    char *core = xformat("%s/sys/devices/system/cpu/cpu0", root);
    word line;
    bool found = read_word(core, "cpufreq/scaling_governor", &line);
    props_set_text(facts, "governor", found ? line.text : NULL);
    found = read_word(core, "microcode/version", &line);
    props_set_text(facts, "microcode", found ? line.text : NULL);
    free(core);
}
