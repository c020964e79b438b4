/* Polls a GPU's health once a second, on a thread of its own because a query can block for a long
 * time. The newest report can be had at any moment, without a call to the driver. */
#pragma once

#include "device/health.h"
#include "thread/gate.h"

#include <pthread.h>

/* It starts as HEALTH_POLLER_IDLE, and must not move while it runs. */
typedef struct health_poller {
    pthread_mutex_t lock; /* protects `latest` */
    json_t *latest;
    health_watch *watch;
    pthread_t thread;
    atomic_bool is_running, is_stopping;
    gate stop;
} health_poller;

#define HEALTH_POLLER_IDLE \
    { .lock = PTHREAD_MUTEX_INITIALIZER }

/* These two call health_start and health_stop, so only a worker may call them. The second returns
 * the last report, or NULL for a device that has none. Call it even if the first has failed. */
MUST_CHECK status health_poller_start(health_poller *self, const device *subject);
json_t *health_poller_stop(health_poller *self);
/* Returns a copy of the newest report, or NULL if there is none yet. Any thread may call it, also
 * after the stop. */
json_t *health_poller_latest(health_poller *self);
/* Frees what a poller holds, once it has stopped. */
void health_poller_clear(health_poller *self);
