#include "thread/stop.h"

#include "base/clock.h"
#include "base/units.h"
#include "thread/lock.h"
#include "thread/thread.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double run_seconds, deadline_at = INFINITY;
static atomic_int caught;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for setting the three below */
static atomic_bool stopping;
static char first_reason[ERROR_CAPACITY / 2]; /* these two are fixed once `stopping` */
static double stopped_at;

static const int stop_signals[] = {STOP_SIGNALS};

static void catch_signal(int number) {
    int none = 0;
    atomic_compare_exchange_strong(&caught, &none, number);
}

status stop_arm(double deadline) {
    run_seconds = deadline;
    deadline_at = deadline > 0 ? clock_now() + deadline : INFINITY;
    struct sigaction catching = {.sa_handler = catch_signal}, ignoring = {.sa_handler = SIG_IGN};
    bool failed = sigaction(SIGPIPE, &ignoring, NULL) || sigaction(SIGXFSZ, &ignoring, NULL);
    for (size_t i = 0; i < COUNT_OF(stop_signals) && !failed; i++) {
        struct sigaction before;
        failed = sigaction(stop_signals[i], &catching, &before);
        if (!failed && stop_signals[i] == SIGHUP && before.sa_handler == SIG_IGN) /* nohup */
            failed = sigaction(SIGHUP, &before, NULL);
    }
    return failed ? fail(STATUS_FAILED, "cannot handle signals: %s", strerror(errno)) : STATUS_OK;
}

int stop_signal(void) {
    return caught;
}

double stop_seconds_allowed(void) {
    return run_seconds;
}

double stop_seconds_left(void) {
    return deadline_at - clock_now();
}

void stop_request(const char *reason) {
    lock_take(&lock);
    if (!stopping) {
        snprintf(first_reason, sizeof first_reason, "%s", reason);
        stopped_at = clock_now();
        stopping = true;
    }
    lock_drop(&lock);
}

const char *stop_reason(void) {
    if (!stopping && (caught || stop_seconds_left() <= 0)) {
        char *reason = caught
                           ? xformat("stopped by signal %d", (int)caught)
                           : xformat("the deadline of %s passed", format_seconds(run_seconds).text);
        stop_request(reason);
        free(reason);
    }
    return stopping ? first_reason : NULL;
}

double stop_time(void) {
    return stopped_at;
}
