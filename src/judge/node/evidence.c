#include "judge/node/evidence.h"

#include "base/clock.h"
#include "device/host/pcie_path.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

/* Returns 90 for "9.0", and 0 if the capability is unknown. */
static int capability_of(const json_t *entry) {
    const char *text = props_text(entry, KEY_COMPUTE_CAPABILITY);
    double number = text ? strtod(text, NULL) : 0;
    return number > 0 && number < 1000 ? (int)lround(10 * number) : 0;
}

gpu_spec evidence_spec(const json_t *entry) {
    const char *name = props_text(entry, KEY_NAME);
    gpu_spec self = {evidence_is_virtual(entry) ? NULL : model_of(name), capability_of(entry),
                     props_real(entry, KEY_UNITS), props_real(entry, KEY_MAX_CLOCK_MHZ)};
    if (!self.model || !model_has_figures(self.model) || model_is_slice(name))
        return self;
    self.capability = self.capability ? self.capability : self.model->capability;
    self.sms = isnan(self.sms) ? self.model->sms : self.sms;
    self.clock_mhz = isnan(self.clock_mhz) ? self.model->clock_mhz : self.clock_mhz;
    return self;
}

bool evidence_is_virtual(const json_t *entry) {
    return props_is(entry, KEY_VIRTUALIZATION, "vgpu") ||
           model_is_virtual(props_text(entry, KEY_NAME));
}

bool evidence_in_guest(const json_t *entry) {
    return props_bool(entry, KEY_PCIE_PATH_HIDDEN);
}

bool evidence_same_model(const json_t *entry, const json_t *other) {
    const char *name = props_text(entry, KEY_NAME);
    return name && props_is(other, KEY_NAME, name);
}

size_t evidence_count_alike(const run *record, const json_t *entry) {
    size_t alike = 0;
    for (size_t i = 0; i < json_array_size(record->devices); i++)
        alike += evidence_same_model(entry, json_array_get(record->devices, i));
    return alike;
}

bool evidence_timer_in_doubt(const run *record, const char *device_id) {
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        if (!(result_speed(each) > each->peak) || !result_is_on(each, device_id))
            continue;
        const json_t *entry = run_device(record, device_id);
        gpu_spec spec = evidence_spec(entry);
        if (props_is(entry, KEY_KIND, "gpu") && result_exceeds_peak(each, &spec))
            return true;
    }
    return false;
}

/* A burn's own summary leaves out the time that it took to settle, so that of the whole burn is
 * used instead. Attempts nest, since one that `check` kept may hold earlier ones. */
static void gather_sensors(json_t *sensors, const json_t *details, json_t *summaries) {
    json_t *whole = json_object_get(details, KEY_SENSORS_OF_WHOLE_BURN);
    if (whole || sensors)
        list_add(summaries, json_incref(whole ? whole : sensors));
    const json_t *first = json_object_get(details, KEY_FIRST_ATTEMPT);
    const json_t *later = json_object_get(details, KEY_LATER_ATTEMPTS);
    for (size_t i = 0; i <= json_array_size(later); i++) {
        const json_t *kept = i == 0 ? first : json_array_get(later, i - 1);
        if (kept)
            gather_sensors(json_object_get(kept, KEY_SENSORS), json_object_get(kept, KEY_DETAILS),
                           summaries);
    }
}

void evidence_gather_sensors(const result *measured, json_t *summaries) {
    gather_sensors(measured->sensors, measured->details, summaries);
}

bool evidence_knows_throttle(const result *measured) {
    return json_is_object(json_object_get(measured->sensors, KEY_THROTTLE_SAMPLES));
}

double evidence_throttle_samples(const json_t *sensors, throttle reason) {
    return fmax(0,
                props_real(json_object_get(sensors, KEY_THROTTLE_SAMPLES), throttle_name(reason)));
}

bool evidence_throttled(const result *measured, throttle reason) {
    double seen = evidence_throttle_samples(measured->sensors, reason);
    return seen > 0 &&
           seen >= SIGNIFICANT_THROTTLE_SHARE * props_real(measured->sensors, KEY_SAMPLES);
}

bool evidence_limit_lowered(const json_t *entry) {
    return props_real(entry, KEY_POWER_LIMIT_W) <
           LOWERED_LIMIT_SHARE * props_real(entry, KEY_DEFAULT_POWER_LIMIT_W);
}

bool evidence_only_capped(const result *measured) {
    return evidence_throttle_samples(measured->sensors, THROTTLE_POWER_CAP) > 0 &&
           !evidence_throttled(measured, THROTTLE_HW_SLOWDOWN) &&
           !evidence_throttled(measured, THROTTLE_HW_THERMAL) &&
           !evidence_throttled(measured, THROTTLE_POWER_BRAKE);
}

bool evidence_ordinary_cap(const json_t *entry, const result *measured) {
    return evidence_only_capped(measured) && !evidence_limit_lowered(entry);
}

bool evidence_on_pcie(const json_t *entry) {
    const gpu_model *known = model_of(props_text(entry, KEY_NAME));
    return !props_is(entry, KEY_HOST_LINK, "c2c") && !(known && known->has_own_host_link);
}

pcie_link evidence_pcie_link(double generation, double width) {
    return (pcie_link){generation, width, pcie_lane_gbs(generation) * width};
}

pcie_link evidence_slot_link(const json_t *entry) {
    return evidence_pcie_link(props_real(entry, KEY_PCIE_MAX_GEN),
                              props_real(entry, KEY_PCIE_MAX_WIDTH));
}

pcie_link evidence_slowest_link(const json_t *entry) {
    pcie_link slot = evidence_slot_link(entry);
    pcie_link root = evidence_pcie_link(props_real(entry, KEY_PCIE_ROOT_GEN),
                                        props_real(entry, KEY_PCIE_ROOT_WIDTH));
    return root.gbs < SLOWER_LINK_SHARE * slot.gbs ? root : slot;
}

/* Clouds give their smaller cards eight lanes. Captures of nvidia-smi show that for a healthy T4
 * and L40S (NVIDIA/k8s-test-infra) and for an A10G (influxdata/telegraf). */
bool evidence_wired_narrow(const json_t *entry, double width) {
    const architecture *family = architecture_of(capability_of(entry));
    bool slot_is_seen = !isnan(props_real(entry, KEY_PCIE_ROOT_WIDTH));
    return width == 8 && !slot_is_seen && family && family->is_low_power;
}

static bool sibling_runs_wider(const run *record, const json_t *entry, double width) {
    for (size_t i = 0; i < record->result_count; i++)
        if (props_real(record->results[i]->sensors, KEY_PCIE_WIDTH) > width &&
            evidence_same_model(entry, run_device(record, record->results[i]->device)))
            return true;
    return false;
}

bool evidence_narrow_by_design(const run *record, const json_t *entry, double width) {
    return evidence_wired_narrow(entry, width) && !sibling_runs_wider(record, entry, width);
}

bool evidence_old_library(const json_t *entry, const result *measured) {
    return architecture_needs_newer_cublas(architecture_of(capability_of(entry)),
                                           props_real(measured->details, KEY_CUBLAS_VERSION));
}

const json_t *evidence_health(const run *record, const char *device_id) {
    const json_t *reports = json_object_get(record->details, KEY_HEALTH);
    return device_id ? json_object_get(reports, device_id) : NULL;
}

double evidence_rise(const json_t *health, const char *counter) {
    return props_real(json_object_get(health, KEY_AFTER), counter) -
           props_real(json_object_get(health, KEY_BEFORE), counter);
}

double evidence_highest(const json_t *health, const char *counter) {
    return fmax(props_real(json_object_get(health, KEY_AFTER), counter),
                props_real(json_object_get(health, KEY_BEFORE), counter));
}

double evidence_excess_replays(const json_t *health) {
    double seconds = clock_parse(props_text(json_object_get(health, KEY_AFTER), KEY_TIME)) -
                     clock_parse(props_text(json_object_get(health, KEY_BEFORE), KEY_TIME));
    double replays = evidence_rise(health, KEY_PCIE_REPLAYS);
    return replays > fmax(REPLAYS_ALLOWED, REPLAYS_ALLOWED_A_MINUTE * seconds / 60) ? replays : 0;
}
