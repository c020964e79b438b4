/* The host's clocks. */
#pragma once

#include <time.h>

/* Monotonic seconds. */
double clock_now(void);
/* The CPU seconds that all the threads of this process have used, or NaN. */
double clock_process_cpu(void);
void clock_sleep(double seconds);
/* A finite duration that is not negative, in the form that system calls take. */
struct timespec clock_timespec(double seconds);

typedef struct utc_text {
    char text[24];
} utc_text;
/* Now, as 2026-12-25T10:00:00Z. */
utc_text clock_utc(void);
/* The same form for a time in seconds since 1970. */
utc_text clock_utc_of(double seconds);
/* Whole seconds since 1970 of an RFC 3339 time, in UTC unless it has an offset. NaN for NULL or any
 * other text. */
double clock_parse(const char *text);
