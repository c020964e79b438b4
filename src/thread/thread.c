#include "thread/thread.h"

#include "base/alloc.h"

#include <string.h>

status thread_start(pthread_t *thread, const char *purpose, void *(*body)(void *), void *argument) {
    static const int signals[] = {STOP_SIGNALS};
    sigset_t blocked, before;
    require_zero(sigemptyset(&blocked), "sigemptyset");
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        require_zero(sigaddset(&blocked, signals[i]), "sigaddset");
    /* A thread inherits its creator's mask. */
    require_zero(pthread_sigmask(SIG_BLOCK, &blocked, &before), "pthread_sigmask");
    int error = pthread_create(thread, NULL, body, argument);
    require_zero(pthread_sigmask(SIG_SETMASK, &before, NULL), "pthread_sigmask");
    if (error)
        return fail(STATUS_FAILED, "cannot start a thread for %s: %s", purpose, strerror(error));
    return STATUS_OK;
}

void thread_join(pthread_t thread) {
    require_zero(pthread_join(thread, NULL), "pthread_join");
}

void thread_detach(pthread_t thread) {
    require_zero(pthread_detach(thread), "pthread_detach");
}
