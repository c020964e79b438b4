/* The variables are described in the "Logging" page of NVIDIA's NCCL user guide, and read in
 * src/debug.cc of github.com/NVIDIA/nccl. For each connection, that repository's src/transport/
 * writes a line at the level INFO of the subsystem INIT, such as
 *
 *     Channel 00/0 : 7[7] -> 8[0] [send] via NET/Socket/0
 *
 * The line "Using network Socket" is no evidence, since NCCL prints it even if no data ever leaves
 * the host. */
#include "fabric/collective/cuda/nccl_log.h"

#include "base/alloc.h"
#include "base/text.h"
#include "thread/lock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    pthread_mutex_t lock;
    FILE *file;       /* NULL unless NCCL writes to it */
    json_t *replaced; /* {name: the user's value, or null} */
    json_t *transports;
    bool shows_all, shows_warnings, shows_version;
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void variable_replace(const char *name, const char *value) {
    props_set_text(kept.replaced, name, getenv(name));
    require_zero(setenv(name, value, 1), "setenv");
}

/* If the file cannot be made, the transports stay unknown. */
void nccl_log_listen(void) {
    int descriptor = getenv("NCCL_DEBUG_FILE") ? -1 : memfd_create("nccl-log", MFD_CLOEXEC);
    if (descriptor < 0)
        return;
    kept.file = fdopen(descriptor, "r");
    require_zero(!kept.file, "fdopen");
    const char *level = getenv("NCCL_DEBUG");
    int asked = level ? text_find("VERSION,WARN,INFO,ABORT,TRACE", level) : -1;
    kept.shows_version = asked >= 0;
    kept.shows_warnings = asked >= 1;
    kept.shows_all = asked >= 2;
    kept.replaced = json_object();
    kept.transports = json_array();
    char *path = xformat("/proc/self/fd/%d", descriptor);
    variable_replace("NCCL_DEBUG_FILE", path);
    free(path);
    if (kept.shows_all)
        return;
    /* Some other subsystems write a line for every call, which would be timed. */
    variable_replace("NCCL_DEBUG", "INFO");
    variable_replace("NCCL_DEBUG_SUBSYS", "INIT");
}

char *nccl_log_transport(const char *line) {
    static const char mark[] = " via ";
    const char *name = strstr(line, " NCCL INFO ") ? strstr(line, mark) : NULL;
    if (!name)
        return NULL;
    name += strlen(mark);
    if (strncmp(name, "P2P/", 4) == 0 || strncmp(name, "SHM/", 4) == 0)
        return xformat("%.3s", name);
    if (strncmp(name, "direct shared memory", 20) == 0) /* as older releases call it */
        return xstrdup("SHM");
    if (strncmp(name, "NET/", 4) != 0 && strncmp(name, "COLLNET/", 8) != 0)
        return NULL;
    size_t kind = strcspn(name, "/") + 1;
    return xformat("%.*s%s", (int)(kind + strcspn(name + kind, "/\n")), name,
                   strstr(name, "/GDRDMA") ? "/GDRDMA" : "");
}

static void line_take(const char *line) {
    char *transport = nccl_log_transport(line);
    if (transport)
        list_add_once(kept.transports, transport);
    free(transport);
    if (kept.shows_all || (kept.shows_warnings && strstr(line, " NCCL WARN ")) ||
        (kept.shows_version && strstr(line, "NCCL version ")))
        (void)fputs(line, stderr);
}

void nccl_log_read(json_t *transports) {
    if (!kept.file)
        return;
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    lock_take(&kept.lock);
    clearerr(kept.file);
    while ((length = getline(&line, &capacity, kept.file)) > 0 && line[length - 1] == '\n')
        line_take(line);
    if (length > 0) /* NCCL is still writing this line */
        require_zero(fseek(kept.file, -length, SEEK_CUR), "fseek");
    for (size_t i = 0; transports && i < json_array_size(kept.transports); i++)
        list_add_once(transports, json_string_value(json_array_get(kept.transports, i)));
    lock_drop(&kept.lock);
    free(line);
}

void nccl_log_restore(json_t *variables) {
    const char *name;
    json_t *value;
    json_object_foreach (kept.replaced, name, value) {
        if (json_is_null(value))
            (void)json_object_del(variables, name);
        else
            props_set_text(variables, name, json_string_value(value));
    }
}
