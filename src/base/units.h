/* Quantities as people type and read them. A parser accepts the whole text or returns false.
 * The caller writes the error message, since it knows which option was given. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Rates are recorded in these units. */
#define UNIT_GFLOPS "GFLOP/s"
#define UNIT_GFLOPS_PER_WATT "GFLOP/s/W"
#define UNIT_GBS "GB/s"

/* Digits only. */
bool parse_count(const char *text, int64_t *count);
/* Digits, then B, KB, MB, GB, TB (decimal) or K, KiB, M, MiB, ... (binary), in any letter case. */
bool parse_bytes(const char *text, int64_t *bytes);
/* A finite decimal number without a sign. */
bool parse_number(const char *text, double *number);
/* A number, then ns, us, ms, s, m, min, h or d; seconds with no unit. */
bool parse_duration(const char *text, double *seconds);
/* A number, with or without %. Gives 5 for "5%". */
bool parse_percent(const char *text, double *percent);

/* Returned by value, for use as a printf argument: format_bytes(n).text. NaN gives "-". */
typedef struct short_text {
    char text[40];
} short_text;

short_text format_bytes(double bytes);     /* 256 MiB, 1.50 GiB */
short_text format_seconds(double seconds); /* 70.0 us, 1.25 s */
short_text format_clock(double seconds);   /* 0:00:07, 71:59:30 */
short_text format_number(double number);   /* three or more significant digits: 0.523, 794512 */

/* The unit in which people read a rate, and what the recorded rate is divided by to get there. */
typedef struct rate_scale {
    const char *unit;
    double divisor;
} rate_scale;

/* People read TFLOP/s from 1,000 GFLOP/s up, likewise per watt, and any other unit as it is. A
 * column or an axis takes the scale of its highest rate for all of them. */
rate_scale rate_scale_for(double rate, const char *recorded);
short_text format_rate(double rate,
                       const char *recorded); /* 41.0 GFLOP/s, 803 TFLOP/s, 2650 GB/s */
/* Formats a rate that stands beside an `other`, and needs its unit only if that has another. */
short_text format_rate_beside(double rate, double other, const char *recorded);
/* Formats a rate for a column whose title has the unit: 803, or 0.0000523 with no exponent. */
short_text format_scaled(double rate, rate_scale scale);
