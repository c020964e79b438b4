/* A mutex whose calls are checked. */
#pragma once

#include "base/alloc.h"

#include <pthread.h>

static inline void lock_take(pthread_mutex_t *lock) {
    require_zero(pthread_mutex_lock(lock), "pthread_mutex_lock");
}

static inline void lock_drop(pthread_mutex_t *lock) {
    require_zero(pthread_mutex_unlock(lock), "pthread_mutex_unlock");
}
