/* The one status type. An error is described once, where it is found, by fail(); callers pass the
 * status up. The description belongs to the thread that failed. */
#pragma once

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

typedef enum status {
    STATUS_OK,
    STATUS_USAGE,       /* bad option or input file */
    STATUS_UNSUPPORTED, /* the hardware lacks it: skipped, unless the user asked for it */
    STATUS_TOO_LARGE,   /* it would not fit in memory: skipped only in a default sweep */
    STATUS_FAILED,      /* could not measure */
    STATUS_WRONG,       /* a wrong answer or corrupted data */
    STATUS_STOPPED,     /* a signal, the deadline or the watchdog */
} status;

enum { ERROR_CAPACITY = 1024 };

/* Sets this thread's description: one line, with no final full stop. An argument may be
 * error_text(), to put context in front of it. */
void error_set(const char *format, ...) PRINTF_LIKE(1, 2);
const char *error_text(void);

/* Describes an error and gives its status, as in `return fail(STATUS_FAILED, "cuInit: %s", why);`.
 * It is a macro so that static analysers can see which status is returned. */
#define fail(kind, ...) (error_set(__VA_ARGS__), (kind))

/* Holds the first error of several steps that must all run, such as clean-up, with its description.
 * It also carries an error from one thread to another. Starts zeroed. */
typedef struct status_keeper {
    status first;
    char text[ERROR_CAPACITY];
} status_keeper;

void status_keep(status_keeper *keeper, status outcome);
/* The first error, described again for this thread, or STATUS_OK. */
status status_kept(const status_keeper *keeper);
