/* A group holds comparable results from several devices, in the compact form that pictures are
 * drawn from. A comparison keeps a list of groups in its run's details, under "groups":
 *
 *   {"title": "NVIDIA H100: gemm 8192x8192x8192, bf16", "unit": "GFLOP/s", "median": 712000,
 *    "warn_below": 676400, "fail_below": 640800,
 *    "members": [["node017", "cuda:0", 713200, null], ["node017", "cuda:1", 590100, "fail"]]}
 *
 * The thresholds are rates, or null. A member lists its host, its device, its rate (null if it has
 * none) and its mark, which is null or a verdict other than pass. */
#pragma once

#include "record/run.h"

/* These are the positions in a member's list. */
enum { MEMBER_HOST, MEMBER_DEVICE, MEMBER_RATE, MEMBER_MARK };

json_t *group_create(const char *title, const char *unit, double median, double warn_below,
                     double fail_below);
void group_add_member(json_t *group, const char *host, const char *device_id, double rate,
                      verdict mark);
/* Returns NaN if the member has no rate. */
double group_member_rate(const json_t *member);
