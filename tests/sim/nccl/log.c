#include "nccl/log.h"

#include "nccl/operation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool variable_is(const char *name, const char *value) {
    const char *text = getenv(name);
    return text && strcasecmp(text, value) == 0;
}

/* It is standard output unless a file is named, as with the real NCCL. */
static FILE *log_file(void) {
    static FILE *file;
    const char *path = getenv("NCCL_DEBUG_FILE");
    if (!file && path && !variable_is("NCCL_DEBUG", "VERSION"))
        file = fopen(path, "we");
    return file ? file : stdout;
}

static void log_line(const char *line) {
    if (fprintf(log_file(), "%s\n", line) < 0 || fflush(log_file()) != 0)
        sim_violation("NCCL's log cannot be written");
}

static void log_info(const char *text) {
    const char *subsystems = getenv("NCCL_DEBUG_SUBSYS");
    char line[160];
    snprintf(line, sizeof line, "simulated:1:1 [0] NCCL INFO %s", text);
    if (variable_is("NCCL_DEBUG", "INFO") && (!subsystems || strstr(subsystems, "INIT")))
        log_line(line);
}

static bool uses_sockets(void) {
    return variable_is("NCCL_IB_DISABLE", "1");
}

void log_start(void) {
    if (getenv("NCCL_DEBUG"))
        log_line("NCCL version 2, simulated");
    log_info(uses_sockets() ? "Using network Socket" : "Using network IB");
}

void log_connection(ncclComm_t own, int peer) {
    if (peer == own->rank || own->connected[peer])
        return;
    own->connected[peer] = true;
    const char *way = uses_sockets() ? "[send] via NET/Socket/0" : "[send] via NET/IB/0/GDRDMA";
    if (!operation_leaves_host(own, peer) && !variable_is("NCCL_P2P_DISABLE", "1"))
        way = "via P2P/CUMEM";
    else if (!operation_leaves_host(own, peer) && !variable_is("NCCL_SHM_DISABLE", "1"))
        way = "via SHM/direct/direct";
    char text[96];
    snprintf(text, sizeof text, "Channel 00/0 : %d[0] -> %d[0] %s", own->rank, peer, way);
    log_info(text);
}
