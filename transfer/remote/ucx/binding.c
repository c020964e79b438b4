#include "transfer/remote/ucx/binding.h"

#include "base/alloc.h"
#include "base/library.h"
#include "transfer/remote/transport.h"

#include <pthread.h>
#include <stdlib.h>

ucx_calls ucx;

static const library_symbol symbols[] = {
#define UCX_SYMBOL(call) {#call, offsetof(ucx_calls, call), false},
    UCX_CALLS(UCX_SYMBOL)
#undef UCX_SYMBOL
};

/* UCX reads these variables as it loads. Without them, it logs to standard output, takes over
 * SIGHUP and the signals of a crash, and starts a thread for its virtual file system. Values that
 * the user has set are kept. */
static const struct {
    const char *name, *value;
} defaults[] = {
    {"UCX_LOG_FILE", "stderr"}, {"UCX_DEBUG_SIGNO", "0"}, {"UCX_HANDLE_ERRORS", "none"},
    {"UCX_ERROR_SIGNALS", ""},  {"UCX_VFS_ENABLE", "n"},
};

static status_keeper loading;

static void load_once(void) {
    static const char *const sonames[] = {"libucp.so.0", NULL};
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        require_zero(setenv(defaults[i].name, defaults[i].value, 0), "setenv");
    void *handle = NULL;
    status outcome = library_open(sonames, &handle);
    if (outcome != STATUS_OK)
        error_set("UCX did not load (%s); install it (libucx0)", error_text());
    else
        outcome = library_bind(handle, "UCX", symbols, COUNT_OF(symbols), &ucx);
    status_keep(&loading, outcome);
}

status ucx_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    require_zero(pthread_once(&once, load_once), "pthread_once");
    return status_kept(&loading);
}

status ucx_check(ucs_status_t code, const char *call) {
    return code == UCS_OK ? STATUS_OK
                          : fail(STATUS_FAILED, "%s: %s", call, ucx.ucs_status_string(code));
}

status ucx_probe(char **description) {
    status outcome = ucx_load();
    if (outcome == STATUS_OK)
        *description = xformat("UCX %s (%s)", ucx.ucp_get_version_string(),
                               library_path((void *)ucx.ucp_put_nbx));
    return outcome;
}
