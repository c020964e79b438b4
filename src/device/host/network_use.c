#include "device/host/network_use.h"

#include "base/alloc.h"
#include "base/text.h"

#include <dirent.h>
#include <glob.h>
#include <linux/tcp.h>
#include <math.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A connection that is open has received at least one segment, so a kernel that says otherwise
 * keeps no counts. */
static double bytes_received(int descriptor) {
    enum { ESTABLISHED = 1 };
    struct tcp_info info = {0};
    socklen_t length = sizeof info;
    if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &length) != 0)
        return 0;
    return info.tcpi_state == ESTABLISHED && info.tcpi_segs_in == 0
               ? NAN
               : (double)info.tcpi_bytes_received;
}

double host_tcp_bytes_received(void) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return NAN;
    double bytes = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            bytes += bytes_received((int)strtol(entry->d_name, NULL, 10));
    return closedir(folder) == 0 ? bytes : NAN;
}

/* The files are those of Linux's Documentation/ABI/stable/sysfs-class-infiniband. RDMA that is made
 * of software has no device on the PCI bus, and is no faster than sockets. */
char *host_rdma_card(const char *root) {
    char *folder = xformat("%s/sys/class/infiniband/", root), *card = NULL;
    char *pattern = xformat("%s*/ports/*/state", folder);
    glob_t found = {0};
    bool any = glob(pattern, 0, NULL, &found) == 0;
    for (size_t i = 0; any && !card && i < found.gl_pathc; i++) {
        const char *name = found.gl_pathv[i] + strlen(folder);
        int length = (int)strcspn(name, "/");
        char state[32], *device = xformat("%s%.*s/device/class", folder, length, name);
        if (text_read_line(found.gl_pathv[i], state, sizeof state) &&
            strcmp(state, "4: ACTIVE") == 0 && access(device, F_OK) == 0)
            card = xformat("%.*s", length, name);
        free(device);
    }
    globfree(&found);
    free(pattern);
    free(folder);
    return card;
}
