#include "core/call.h"

#include "core/memory.h"
#include "core/scenario.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Threads take the lock in the order of their arrival. With a plain mutex, those that keep their
 * GPUs loaded could starve another thread for so long that its GPU would seem to hang. */
static struct {
    pthread_mutex_t guard;
    pthread_cond_t turns[64]; /* A thread waits on the one that its ticket selects. */
    unsigned long next_ticket, serving;
} lock = {.guard = PTHREAD_MUTEX_INITIALIZER, .turns = {PTHREAD_COND_INITIALIZER}};
enum { TURNS = sizeof lock.turns / sizeof *lock.turns };

static bool leaks_excused;

static struct {
    bool loaded, counting, reporting;
    const char *prefix;
    long made, failing, hanging;
    FILE *trace;
} calls;

int sim_lock(void) {
    pthread_mutex_lock(&lock.guard);
    unsigned long ticket = lock.next_ticket++;
    while (lock.serving != ticket)
        pthread_cond_wait(&lock.turns[ticket % TURNS], &lock.guard);
    return pthread_mutex_unlock(&lock.guard);
}

void sim_unlock(const int *held) {
    (void)held;
    pthread_mutex_lock(&lock.guard);
    pthread_cond_broadcast(&lock.turns[++lock.serving % TURNS]);
    pthread_mutex_unlock(&lock.guard);
}

void sim_sleep(double seconds) {
    struct timespec span = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    sim_unlock(NULL);
    while (nanosleep(&span, &span) != 0) {
    }
    (void)sim_lock();
}

double sim_real_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void sim_violation(const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "sim: violation: %s\n", text);
    abort();
}

void *sim_allocate(unsigned long bytes) {
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory)
        sim_violation("the host has no room for %lu bytes", bytes);
    return memory;
}

void sim_excuse_leaks(void) {
    leaks_excused = true;
}

bool sim_leaks_excused(void) {
    return leaks_excused || scenario_flag("allow_leaks");
}

static void calls_load(void) {
    const char *rank = getenv("OMPI_COMM_WORLD_RANK"), *trace = scenario_text("trace");
    long counted_rank = (long)scenario_number("count_rank");
    calls.loaded = true;
    calls.counting = counted_rank < 0 || (rank && strtol(rank, NULL, 10) == counted_rank);
    calls.reporting = calls.counting && scenario_flag("count_calls");
    calls.prefix = scenario_text("count_only");
    calls.failing = (long)scenario_number("fail_call");
    calls.hanging = (long)scenario_number("hang_call");
    if (!*trace)
        return;
    calls.trace = fopen(trace, "ae");
    if (!calls.trace)
        sim_violation("cannot write the trace %s", trace);
    setvbuf(calls.trace, NULL, _IOLBF, 0);
}

static bool call_counts(const char *name) {
    bool inverted = calls.prefix[0] == '!';
    const char *prefix = calls.prefix + inverted;
    return calls.counting && (strncmp(name, prefix, strlen(prefix)) == 0) != inverted;
}

static bool call_releases(const char *name) {
    static const char *const verbs[] = {"Free",       "Destroy", "Release", "Unregister",
                                        "Deregister", "Close",   "Abort",   "Finalize"};
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++)
        if (strstr(name, verbs[i]))
            return true;
    return false;
}

bool call_fails(const char *name) {
    if (!calls.loaded)
        calls_load();
    memory_note_change(); /* the caller may have written host memory since its last call */
    if (!call_counts(name))
        return false;
    long number = ++calls.made;
    if (calls.trace)
        fprintf(calls.trace, "%s\n", name);
    if (number == calls.hanging) {
        fprintf(stderr, "sim: hanging call %ld: %s\n", number, name);
        sim_excuse_leaks();
        for (;;)
            sim_sleep(1);
    }
    if (number != calls.failing)
        return false;
    fprintf(stderr, "sim: failing call %ld: %s\n", number, name);
    if (call_releases(name))
        sim_excuse_leaks();
    return true;
}

__attribute__((destructor)) static void calls_report(void) {
    SIM_LOCKED;
    if (calls.reporting)
        fprintf(stderr, "sim: calls: %ld\n", calls.made);
}
