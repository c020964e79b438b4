/* Mutexes and semaphores whose calls are checked. A wait with a time limit uses a gate instead. */
#pragma once

#include "base/alloc.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

static inline void lock_take(pthread_mutex_t *lock) {
    require_zero(pthread_mutex_lock(lock), "pthread_mutex_lock");
}

static inline void lock_drop(pthread_mutex_t *lock) {
    require_zero(pthread_mutex_unlock(lock), "pthread_mutex_unlock");
}

static inline void semaphore_take(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        require_zero(errno != EINTR, "sem_wait");
}

static inline void semaphore_give(sem_t *semaphore) {
    require_zero(sem_post(semaphore), "sem_post");
}
