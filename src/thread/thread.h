/* The one way to start a thread. */
#pragma once

#include "base/status.h"

#include <pthread.h>
#include <signal.h>

/* The signals that stop a run. */
#define STOP_SIGNALS SIGINT, SIGTERM, SIGHUP

/* The thread starts with STOP_SIGNALS blocked, so that they reach the main thread and never
 * interrupt a library's call. `purpose` completes the error "cannot start a thread for ...". */
MUST_CHECK status thread_start(pthread_t *thread, const char *purpose, void *(*body)(void *),
                               void *argument);
/* Every thread that was started is either joined or detached, once. */
void thread_join(pthread_t thread);
void thread_detach(pthread_t thread);
