#include "base/clock.h"

#include "base/alloc.h"

#include <errno.h>
#include <math.h>
#include <string.h>

double clock_now(void) {
    struct timespec now;
    require_zero(clock_gettime(CLOCK_MONOTONIC, &now), "clock_gettime");
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_process_cpu(void) {
    struct timespec used;
    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) != 0)
        return NAN;
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

struct timespec clock_timespec(double seconds) {
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

void clock_sleep(double seconds) {
    if (!(seconds > 0))
        return;
    struct timespec left = clock_timespec(seconds);
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

utc_text clock_utc_of(double seconds) {
    utc_text stamp;
    time_t whole = (time_t)seconds;
    struct tm parts;
    require_zero(!gmtime_r(&whole, &parts), "gmtime_r");
    require_zero(!strftime(stamp.text, sizeof stamp.text, "%Y-%m-%dT%H:%M:%SZ", &parts),
                 "strftime");
    return stamp;
}

utc_text clock_utc(void) {
    return clock_utc_of((double)time(NULL));
}

double clock_parse(const char *text) {
    struct tm parts = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%d", &parts) : NULL;
    rest = rest && *rest && strchr("Tt ", *rest) ? strptime(rest + 1, "%H:%M:%S", &parts) : NULL;
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (rest && *rest)
        rest = strptime(rest, "%z", &parts);
    if (!rest || *rest)
        return NAN;
    long offset = parts.tm_gmtoff; /* timegm clears it */
    return (double)(timegm(&parts) - offset);
}
