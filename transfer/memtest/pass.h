/* A pass is the sequence of sweeps that makes up the tests. Each sweep checks what the one before
 * it wrote. A pass begins and ends with every word holding its own address, so passes can follow
 * one another with nothing overwritten unread. */
#pragma once

#include "transfer/memtest/engine.h"

enum { PASS_SWEEPS = 8 };
static const memtest_data pass_resting_data = {.kind = MEMTEST_ADDRESS};

/* Returns sweep number `index` of pass number `pass`. Both count from 0. */
memtest_sweep pass_sweep(uint64_t seed, int64_t pass, int index);
/* Names the test to which a sweep belongs, which is the one whose data it checks. */
const char *pass_test_name(const memtest_sweep *sweep);
/* Tests the sweeps themselves, since a broken one would pass anything. Each must find every bit
 * wrong in a small buffer that holds the complement of its data. */
MUST_CHECK status pass_prove_sweeps(sweeper *runner, uint64_t seed);
