#include "thread/backoff.h"

#include "base/clock.h"

#include <math.h>
#include <sched.h>

#define SHORTEST_NAP_SECONDS 5e-5
#define NAP_SHARE 0.003 /* of the time waited so far */

void backoff_pause(backoff pace, double since) {
    double waited = clock_now() - since;
    if (waited > pace.spin_seconds || sched_yield() != 0)
        clock_sleep(fmin(fmax(NAP_SHARE * waited, SHORTEST_NAP_SECONDS), pace.longest_nap));
}
