#include "core/gpu.h"

#include <stdio.h>
#include <string.h>

enum { MIB = 1 << 20, LAUNCH_FAILED = 719, XID_FELL_OFF_THE_BUS = 79 };

static const char *const tally_keys[TALLIES] = {"at_second", "at_product",    "at_copy",
                                                "at_kernel", "at_collective", "at_sample"};

static const struct {
    const char *name;
    uint64_t bit;
} reasons[] = {{"app_clocks", 0x2},   {"power_cap", 0x4},   {"hw_slowdown", 0x8},
               {"sync_boost", 0x10},  {"sw_thermal", 0x20}, {"hw_thermal", 0x40},
               {"power_brake", 0x80}, {"display", 0x100}};
static const uint64_t reasons_that_slow = 0x4 | 0x8 | 0x20 | 0x40 | 0x80;

static gpu gpus[MAX_GPUS];
static int count = -1;
static _Thread_local gpu *current;

static void gpu_raise_xid(gpu *self, unsigned xid) {
    if (xid && self->xid_count < MAX_XIDS)
        self->xids[self->xid_count++] = xid;
}

static void gpu_take_settings(gpu *self, const json_t *change) {
    gpu_raise_xid(self, (unsigned)json_number_value(json_object_get(change, "xid")));
    if (gpu_flag(self, "lost") && !self->lost)
        gpu_raise_xid(self, XID_FELL_OFF_THE_BUS);
    self->hang = gpu_flag(self, "hang");
    self->lost = gpu_flag(self, "lost");
    self->launch_seconds = gpu_number(self, "launch_us") * 1e-6;
    if (self->hang || self->lost)
        sim_excuse_leaks();
}

/* A fault that a later change plants needs the words to have been written before it. */
static bool needs_every_word(const json_t *settings) {
    static const char *const faults[] = {"stuck_bit", "aliased_address_bit", "flipped_bit"};
    bool needed = json_is_true(json_object_get(settings, "sweep_every_word"));
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        const json_t *bit = json_object_get(settings, faults[i]);
        needed = needed || (bit && json_number_value(bit) >= 0);
    }
    const json_t *changes = json_object_get(settings, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++)
        needed = needed || needs_every_word(json_array_get(changes, i));
    return needed;
}

int gpu_count(void) {
    if (count >= 0)
        return count;
    count = (int)json_array_size(scenario_value("gpus"));
    if (count > MAX_GPUS)
        sim_violation("the scenario has over %d GPUs", MAX_GPUS);
    for (int i = 0; i < count; i++) {
        gpus[i] = (gpu){.index = i, .ordinal = -1, .settings = scenario_gpu((size_t)i)};
        gpus[i].sweeps_every_word = needs_every_word(gpus[i].settings);
        gpu_take_settings(&gpus[i], gpus[i].settings);
    }
    return count;
}

gpu *gpu_at(int index) {
    return index >= 0 && index < gpu_count() ? &gpus[index] : NULL;
}

gpu *gpu_from_handle(const void *handle) {
    for (int i = 0; i < gpu_count(); i++)
        if (handle == &gpus[i])
            return &gpus[i];
    return NULL;
}

gpu *gpu_from_ordinal(int ordinal) {
    for (int i = 0; ordinal >= 0 && i < gpu_count(); i++)
        if (gpus[i].ordinal == ordinal)
            return &gpus[i];
    return NULL;
}

gpu *gpu_current(void) {
    return current;
}

void gpu_make_current(gpu *self) {
    current = self;
}

gpu *gpu_need_current(const char *call) {
    if (!current)
        sim_violation("%s: no context is current in this thread", call);
    if (!current->retained)
        sim_violation("%s: the current context has been released", call);
    return current;
}

json_t *gpu_value(const gpu *self, const char *key) {
    return json_object_get(self->settings, key);
}

double gpu_number(const gpu *self, const char *key) {
    return json_number_value(gpu_value(self, key));
}

bool gpu_flag(const gpu *self, const char *key) {
    return json_is_true(gpu_value(self, key));
}

bool gpu_text_is(const gpu *self, const char *key, const char *text) {
    return strcmp(json_string_value(gpu_value(self, key)), text) == 0;
}

static bool change_is_due(const gpu *self, const json_t *change) {
    for (int which = 0; which < TALLIES; which++) {
        const json_t *when = json_object_get(change, tally_keys[which]);
        if (when)
            return self->tallies[which] >= json_number_value(when);
    }
    sim_violation("a change in the scenario does not say when");
}

void gpu_tally(gpu *self, tally which, double amount) {
    self->tallies[which] += amount;
    const json_t *changes = gpu_value(self, "changes");
    json_t *change;
    while ((change = json_array_get(changes, self->next_change)) && change_is_due(self, change)) {
        self->next_change++;
        json_object_update(self->settings, change);
        gpu_take_settings(self, change);
    }
}

int gpu_error(const gpu *self) {
    return self->lost ? LAUNCH_FAILED : self->sticky_error;
}

bool gpu_is_idle(const gpu *self) {
    return !self->pending && self->used_queues == 0;
}

uint64_t gpu_throttle_reasons(const gpu *self) {
    const json_t *names = gpu_value(self, "throttle");
    uint64_t bits = 0;
    for (size_t i = 0; json_array_size(names) && i < sizeof reasons / sizeof *reasons; i++)
        if (list_has_text(names, reasons[i].name))
            bits |= reasons[i].bit;
    return bits;
}

double gpu_clock_mhz(const gpu *self) {
    double given = gpu_number(self, "clock_mhz"), highest = gpu_number(self, "max_clock_mhz");
    if (given > 0)
        return given;
    return gpu_throttle_reasons(self) & reasons_that_slow ? (int)(highest * 0.7 + 0.5) : highest;
}

double gpu_memory_bytes_per_second(const gpu *self) {
    double peak = 2e6 * gpu_number(self, "memory_clock_mhz") * gpu_number(self, "bus_bits") / 8;
    return peak * gpu_number(self, "memory_efficiency");
}

double gpu_link_bytes_per_second(const gpu *self) {
    static const double lane_gbs[] = {0.25, 0.5, 0.985, 1.969, 3.938, 7.563};
    double given = gpu_number(self, "link_gbs");
    int generation = (int)gpu_number(self, "pcie_gen");
    if (generation < 1 || generation > 6)
        sim_violation("the scenario's \"pcie_gen\" is not from 1 to 6");
    double lanes = gpu_number(self, "pcie_width");
    return 1e9 * (given > 0 ? given : 0.85 * lane_gbs[generation - 1] * lanes);
}

uint64_t gpu_total_bytes(const gpu *self) {
    return (uint64_t)(gpu_number(self, "memory_mib") * MIB);
}

uint64_t gpu_free_bytes(const gpu *self) {
    uint64_t used = self->allocated + (uint64_t)(gpu_number(self, "used_mib") * MIB);
    return used < gpu_total_bytes(self) ? gpu_total_bytes(self) - used : 0;
}

void gpu_name(const gpu *self, bool slice, char *name, size_t size) {
    const char *model = json_string_value(gpu_value(self, "name"));
    const char *profile = slice && !strstr(model, " MIG ") ? " MIG 1g.10gb" : "";
    snprintf(name, size, "Simulated %s%s", model, profile);
}

int gpu_pci_bus(const gpu *self) {
    return (0x10 + (int)gpu_number(self, "id")) & 0xff;
}

void gpu_uuid(const gpu *self, bool slice, unsigned char bytes[16]) {
    static const unsigned char base[16] = {0x51, 0x51, 0, 0, 0, 0, 0x40, 0, 0x80};
    memcpy(bytes, base, sizeof base);
    bytes[3] = slice;
    bytes[15] = (unsigned char)gpu_number(self, "id");
}

void gpu_uuid_text(const gpu *self, bool slice, char text[UUID_TEXT]) {
    unsigned char bytes[16];
    gpu_uuid(self, slice, bytes);
    int length = snprintf(text, UUID_TEXT, "%s", slice ? "MIG" : "GPU");
    for (int i = 0; i < 16; i++) {
        bool dash = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        length += snprintf(text + length, 4, "%s%02x", dash ? "-" : "", bytes[i]);
    }
}

bool gpu_fault_is_due(gpu *self) {
    double chosen = gpu_number(self, "fault_number");
    return ++self->fault_chances == chosen || chosen == 0;
}
