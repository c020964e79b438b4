/* What the user asks of `check`. */
#pragma once

#include "gemm/products.h"

typedef enum check_level { LEVEL_QUICK, LEVEL_STANDARD, LEVEL_FULL } check_level;

typedef struct check_request {
    check_level level;
    gemm_products products; /* sizes and types in place of the level's own */
    double burn_seconds;    /* for LEVEL_FULL */
    /* The memory test and the burn take this share of the free memory. NaN means their defaults,
     * and 0 leaves the memory test out. */
    double fill_percent;

    int64_t expected_gpus;                   /* negative if any number will do */
    double min_gflops, min_gbs;              /* NaN for no limit */
    const char *limits_path, *baseline_path; /* or NULL */
    bool replaces_baseline;                  /* the run is saved over that file */
    bool ignore_model, ignore_siblings;
} check_request;
