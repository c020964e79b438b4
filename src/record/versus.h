/* Declares the tables that `versus` saves, and their columns. docs/versus.md explains each. */
#pragma once

#define KEY_VERSUS "versus"       /* a row for each case that both sides have */
#define KEY_SIDES "sides"         /* a row for each fact about the two sides */
#define KEY_MEANS "means"         /* a row for each kind of case */
#define KEY_UNMATCHED "unmatched" /* a row for each case that only one side has */

#define KEY_A "a"
#define KEY_B "b"
#define KEY_RATIO "ratio" /* B over A */
#define KEY_RATIO_LOW "ratio_low"
#define KEY_RATIO_HIGH "ratio_high"
#define KEY_IS_LEVEL "is_level"
#define KEY_RATIO_PER_WATT "ratio_per_watt"
#define KEY_A_SETUP "a_setup"
#define KEY_B_SETUP "b_setup"
#define KEY_A_DEVICES "a_devices"
#define KEY_B_DEVICES "b_devices"
#define KEY_A_RESULTS "a_results"
#define KEY_B_RESULTS "b_results"
#define KEY_A_OUTLIERS "a_outliers"
#define KEY_B_OUTLIERS "b_outliers"

#define KEY_FACT "fact"
#define KEY_DIFFERS "differs"
#define KEY_SIDE "side"
#define KEY_SETUP "setup"
#define KEY_CASE_COUNT "case_count"
#define KEY_LOWEST_RATIO "lowest_ratio"
#define KEY_HIGHEST_RATIO "highest_ratio"
