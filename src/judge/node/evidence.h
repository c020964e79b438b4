/* Answers questions about what a run recorded of a device: its entry in the list of devices, its
 * sensors and its health. Where the record lacks the answer, they return false, 0 or NaN. */
#pragma once

#include "device/sensors_sample.h"
#include "record/run.h"

/* Returns a GPU's model and the figures that it reported. The model's usual values stand in for any
 * that the file lacks. */
gpu_spec evidence_spec(const json_t *entry);
/* Tells whether its name or the driver says that it is a virtual GPU, which shares its time. */
bool evidence_is_virtual(const json_t *entry);
/* Tells whether the GPU was used from inside a virtual machine. */
bool evidence_in_guest(const json_t *entry);
/* Tells whether two entries have the same name, as the GPUs of one board do. */
bool evidence_same_model(const json_t *entry, const json_t *other);
/* Counts the run's devices that have this one's name, itself included. */
size_t evidence_count_alike(const run *record, const json_t *entry);
/* Tells whether any result of the device is above its peak. If so, none of its rates may serve as a
 * reference for a device whose timer is sound. */
bool evidence_timer_in_doubt(const run *record, const char *device_id);

/* Adds to a list the summary of sensors of each attempt at a case. */
void evidence_gather_sensors(const result *measured, json_t *summaries);
bool evidence_knows_throttle(const result *measured);
/* Counts the samples that showed a throttle reason, in a summary of sensors. */
double evidence_throttle_samples(const json_t *sensors, throttle reason);
/* Tells whether a throttle reason held for enough of a case to affect its rate. */
bool evidence_throttled(const result *measured, throttle reason);
bool evidence_limit_lowered(const json_t *entry);
/* Tells whether the GPU met its power limit, with no hardware slowdown holding the clock down. */
bool evidence_only_capped(const result *measured);
/* Tells whether that was so at its default power limit. */
bool evidence_ordinary_cap(const json_t *entry, const result *measured);
/* Returns false where the GPU reaches the host by another kind of link, as a GH200 does. */
bool evidence_on_pcie(const json_t *entry);

/* This is what a PCIe link can carry. `gbs` is for one direction. */
typedef struct pcie_link {
    double generation, width, gbs;
} pcie_link;

pcie_link evidence_pcie_link(double generation, double width);
pcie_link evidence_slot_link(const json_t *entry);
/* Returns the slot's link, or the link at the CPU if there is a switch and that link is slower. */
pcie_link evidence_slowest_link(const json_t *entry);
/* Tells whether a link that runs at `width` lanes may have been built that narrow. That is possible
 * only if the slot cannot be seen, as in a cloud. */
bool evidence_wired_narrow(const json_t *entry, double width);
/* Tells the same, but is false if a GPU with the same name ran on a wider link. */
bool evidence_narrow_by_design(const run *record, const json_t *entry, double width);

/* Tells whether a product ran on a cuBLASLt that is older than the GPU's architecture. */
bool evidence_old_library(const json_t *entry, const result *measured);

/* Returns the device's report from health_stop, which belongs to the run, or NULL. */
const json_t *evidence_health(const run *record, const char *device_id);
/* That report reads each counter before and after the run. These two return how far a counter rose,
 * and the higher of its two readings. */
double evidence_rise(const json_t *health, const char *counter);
double evidence_highest(const json_t *health, const char *counter);
/* Returns the PCIe replays during the run if they are more than a healthy link has, or else 0. */
double evidence_excess_replays(const json_t *health);
