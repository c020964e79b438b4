/* Faults of the host's clocks. */
#include "fault.h"

#include <stdint.h>
#include <time.h>

#define BILLION 1000000000

int clock_gettime(clockid_t which, struct timespec *now) {
    static __typeof__(clock_gettime) *_Atomic real; /* dlsym is too slow for every reading */
    if (!real)
        real = REAL(clock_gettime);
    int code = real(which, now);
    /* To a wait that ends at a time of day, this is the date being set back just after it was
     * read. */
    if (code == 0 && which == CLOCK_REALTIME && strikes("date_set_back"))
        now->tv_sec += 3600;
    if (code == 0 && which == CLOCK_MONOTONIC_RAW && strikes("raw_clock_fast")) {
        int64_t nanoseconds = (int64_t)now->tv_sec * BILLION + now->tv_nsec;
        nanoseconds += nanoseconds / 4;
        *now = (struct timespec){nanoseconds / BILLION, nanoseconds % BILLION};
    }
    return code;
}
