#include "base/units.h"

#include "base/alloc.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

typedef struct unit {
    const char *suffix;
    double factor;
} unit;

static const unit byte_units[] = {
    {"", 1},         {"B", 1},        {"KB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
    {"TB", 1e12},    {"K", 0x1p10},   {"M", 0x1p20},   {"G", 0x1p30},   {"T", 0x1p40},
    {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {NULL, 0},
};
static const unit time_units[] = {
    {"", 1},   {"ns", 1e-9}, {"us", 1e-6}, {"\xc2\xb5s", 1e-6}, {"ms", 1e-3}, {"s", 1},
    {"m", 60}, {"min", 60},  {"h", 3600},  {"d", 86400},        {NULL, 0},
};
static const unit percent_units[] = {{"", 1}, {"%", 1}, {NULL, 0}};
static const unit no_units[] = {{"", 1}, {NULL, 0}};

/* Gives 0 for a suffix that is not listed. */
static double factor_of(const unit *units, const char *suffix) {
    while (units->suffix && strcasecmp(units->suffix, suffix) != 0)
        units++;
    return units->factor;
}

static bool parse_whole(const char *text, const unit *units, int64_t *whole) {
    size_t digits = strspn(text, DIGITS);
    errno = 0;
    int64_t value = strtoll(text, NULL, 10), factor = (int64_t)factor_of(units, text + digits);
    if (digits == 0 || errno == ERANGE || factor == 0 ||
        __builtin_mul_overflow(value, factor, &value))
        return false;
    *whole = value;
    return true;
}

static bool parse_real(const char *text, const unit *units, double *real) {
    char *end;
    double value = strtod(text, &end);
    size_t length = (size_t)(end - text);
    /* strtod also accepts spaces, signs, hexadecimal, inf and nan, which are refused here. */
    if (length == 0 || !strchr(DIGITS ".", *text) || strspn(text, DIGITS ".eE+-") < length)
        return false;
    double factor = factor_of(units, end);
    if (factor == 0 || !isfinite(value * factor))
        return false;
    /* 70 / 1e6 is the double nearest to 70e-6; 70 * 1e-6 is not. */
    *real = factor < 1 ? value / round(1 / factor) : value * factor;
    return true;
}

bool parse_count(const char *text, int64_t *count) {
    return parse_whole(text, no_units, count);
}

bool parse_bytes(const char *text, int64_t *bytes) {
    return parse_whole(text, byte_units, bytes);
}

bool parse_number(const char *text, double *number) {
    return parse_real(text, no_units, number);
}

bool parse_duration(const char *text, double *seconds) {
    return parse_real(text, time_units, seconds);
}

bool parse_percent(const char *text, double *percent) {
    return parse_real(text, percent_units, percent);
}

static short_text format_with(double number, bool whole, const char *suffix) {
    short_text out = {"-"};
    if (!isfinite(number))
        return out;
    double size = fabs(number);
    int decimals = whole || size == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    if (size >= 1e15 || (size < 0.9995 && size != 0))
        snprintf(out.text, sizeof out.text, "%#.3g%s", number, suffix);
    else
        snprintf(out.text, sizeof out.text, "%.*f%s", decimals, number, suffix);
    return out;
}

short_text format_number(double number) {
    return format_with(number, false, "");
}

short_text format_bytes(double bytes) {
    static const char *const names[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    size_t name = 0;
    for (; bytes >= 1024 && name + 1 < COUNT_OF(names); name++)
        bytes /= 1024;
    return format_with(bytes, bytes == floor(bytes), names[name]);
}

short_text format_seconds(double seconds) {
    static const char *const names[] = {" s", " ms", " us", " ns"};
    size_t name = 0;
    for (; seconds != 0 && fabs(seconds) < 0.9995 && name + 1 < COUNT_OF(names); name++)
        seconds *= 1000;
    return format_with(seconds, false, names[name]);
}

short_text format_clock(double seconds) {
    short_text out = {"-"};
    double whole = round(seconds);
    if (whole >= 0 && whole < 1e15)
        snprintf(out.text, sizeof out.text, "%.0f:%02.0f:%02.0f", floor(whole / 3600),
                 floor(fmod(whole, 3600) / 60), fmod(whole, 60));
    return out;
}

rate_scale rate_scale_for(double rate, const char *recorded) {
    /* From 999.5 on, a rate would be printed as 1000. */
    bool is_large = recorded && rate >= 999.5;
    if (is_large && strcmp(recorded, UNIT_GFLOPS) == 0)
        return (rate_scale){"TFLOP/s", 1000};
    if (is_large && strcmp(recorded, UNIT_GFLOPS_PER_WATT) == 0)
        return (rate_scale){"TFLOP/s/W", 1000};
    return (rate_scale){recorded ? recorded : "", 1};
}

short_text format_rate(double rate, const char *recorded) {
    rate_scale scale = rate_scale_for(rate, recorded);
    char suffix[20];
    snprintf(suffix, sizeof suffix, "%s%s", *scale.unit ? " " : "", scale.unit);
    return format_with(rate / scale.divisor, false, suffix);
}

short_text format_rate_beside(double rate, double other, const char *recorded) {
    rate_scale scale = rate_scale_for(rate, recorded);
    return scale.divisor == rate_scale_for(other, recorded).divisor ? format_scaled(rate, scale)
                                                                    : format_rate(rate, recorded);
}

short_text format_scaled(double rate, rate_scale scale) {
    double shown = rate / scale.divisor;
    short_text out = format_number(shown);
    if (shown > 1e-12 && shown < 1e-4)
        snprintf(out.text, sizeof out.text, "%.*f", 2 - (int)floor(log10(shown)), shown);
    return out;
}
