/* The memory test, for a GPU's memory or the host's. One iteration is one pass of all the tests,
 * and the rate counts bytes read plus bytes written.
 *
 * A case on the CPU has the parameter `threads`. A case has `size_bytes` only if it is to test
 * exactly that much, and otherwise it tests a share of the free memory. */
#pragma once

#include "measure/plan.h"

extern const benchmark memtest_benchmark;

/* Appends a case that runs one pass over `fill_percent` of the device's free memory. NaN means the
 * default share for the device. `threads` is for the CPU. */
bench_case *memtest_plan_add(plan *cases, device *target, int threads, double fill_percent,
                             json_t *settings);

/* Appends such a case for each device, in a group of its own and with the origin CASE_DEFAULT. The
 * user's sampling options do not change it. If `most_seconds` is finite, the case takes only as
 * much memory as it can test in that time, and a label says so. */
void memtest_plan_pass(plan *cases, const device_list *devices, int threads, double fill_percent,
                       double most_seconds, json_t *settings);

/* Estimates the seconds that one pass over the default share of an unused device takes, or returns
 * NaN if the device's bandwidth is unknown. It calls no driver. */
double memtest_pass_seconds(const device *target);
