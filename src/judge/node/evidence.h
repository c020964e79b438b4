/* Plain questions about what a run recorded of a device: its entry, its sensors and its health.
 * What is unknown gives false, 0 or NaN. */
#pragma once

#include "device/sensors_sample.h"
#include "record/run.h"

/* A GPU's model and what it reported. The model's usual values stand in for any that a file lacks.
 */
gpu_spec evidence_spec(const json_t *entry);
/* Whether it is a virtual GPU that takes turns with others, by its name or by the driver's word. */
bool evidence_is_virtual(const json_t *entry);
/* Whether the GPU was reached from inside a virtual machine. */
bool evidence_in_guest(const json_t *entry);
/* Whether two entries have the same name, as the GPUs of one board do. */
bool evidence_same_model(const json_t *entry, const json_t *other);
/* How many of the run's devices have this one's name, itself included. */
size_t evidence_count_alike(const run *record, const json_t *entry);
/* Whether any result of the device is above its peak. None of its rates is then a reference for a
 * device whose timer is sound. */
bool evidence_timer_in_doubt(const run *record, const char *device_id);

bool evidence_knows_throttle(const result *measured);
/* The samples that showed a reason, in a summary of sensors. */
double evidence_throttle_samples(const json_t *sensors, throttle reason);
/* Whether a reason held for enough of a case to move its rate. */
bool evidence_throttled(const result *measured, throttle reason);
bool evidence_limit_lowered(const json_t *entry);
/* At the factory's power limit, with nothing else holding the clock down. */
bool evidence_ordinary_cap(const json_t *entry, const result *measured);
/* False where the host is reached another way, as on a GH200. */
bool evidence_on_pcie(const json_t *entry);

/* What a PCIe link can do; `gbs` is one way. */
typedef struct pcie_link {
    double generation, width, gbs;
} pcie_link;

pcie_link evidence_pcie_link(double generation, double width);
pcie_link evidence_slot_link(const json_t *entry);
/* The slot's link, or the one at the CPU if a switch between them makes that the slower. */
pcie_link evidence_slowest_link(const json_t *entry);
/* Whether a link that runs at `width` lanes may have been built so, in a slot that cannot be seen.
 */
bool evidence_wired_narrow(const json_t *entry, double width);
/* Whether it may have been built so, and no GPU with the same name ran on a wider link. */
bool evidence_narrow_by_design(const run *record, const json_t *entry, double width);

/* Whether a product ran on a cuBLASLt that is older than the GPU's architecture. */
bool evidence_old_library(const json_t *entry, const result *measured);

/* The report of health_stop, borrowed, or NULL. */
const json_t *evidence_health(const run *record, const char *device_id);
/* A counter of that report: how far it rose, and the higher of its two readings. */
double evidence_rise(const json_t *health, const char *counter);
double evidence_highest(const json_t *health, const char *counter);
/* The PCIe replays during the run if they are more than a healthy link has; otherwise 0. */
double evidence_excess_replays(const json_t *health);
