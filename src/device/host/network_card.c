/* The files are those of Linux's Documentation/ABI, in stable/sysfs-class-infiniband and
 * testing/sysfs-class-net. A device that is made of software has a speed too, but an invented one:
 * drivers/net/veth.c always answers 10 Gb/s. */
#include "device/host/network_card.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/host/pcie_path.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PORT_ACTIVE = 4 }; /* a port's state reads "4: ACTIVE" */

typedef struct line {
    char text[64];
} line;

/* The line is empty if the file cannot be read. */
static line line_of(const char *folder, const char *name) {
    line read;
    char *path = xformat("%s/%s", folder, name);
    if (!text_read_line(path, read.text, sizeof read.text))
        read.text[0] = '\0';
    free(path);
    return read;
}

static bool has_entry(const char *folder, const char *name) {
    char *path = xformat("%s/%s", folder, name);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

/* A veth, a bridge or software RDMA has no device, and that of virtio is not on the PCI bus. A
 * virtual function may be given any part of its card's rate. */
static bool is_whole_pci_card(const char *folder) {
    return has_entry(folder, "device/class") && !has_entry(folder, "device/physfn");
}

static void consider(network_card *fastest, const char *folder, double gigabits, bool has_rdma) {
    if (!(gigabits > 0 && isfinite(gigabits)) || gigabits / 8 < fastest->gbs ||
        !is_whole_pci_card(folder))
        return;
    if (gigabits / 8 == fastest->gbs) {
        fastest->count++;
        return;
    }
    *fastest = (network_card){.gbs = gigabits / 8, .has_rdma = has_rdma, .count = 1};
    snprintf(fastest->name, sizeof fastest->name, "%s", strrchr(folder, '/') + 1);
}

/* A guest's Ethernet may be emulated or limited by its provider, whatever speed it shows. */
static void consider_port(network_card *fastest, char *port, bool is_guest) {
    if (strtol(line_of(port, "state").text, NULL, 10) != PORT_ACTIVE ||
        (is_guest && strcmp(line_of(port, "link_layer").text, "InfiniBand") != 0))
        return;
    double gigabits = strtod(line_of(port, "rate").text, NULL); /* "400 Gb/sec (4X NDR)" */
    *strrchr(port, '/') = '\0';
    *strrchr(port, '/') = '\0';
    consider(fastest, port, gigabits, true);
}

static void consider_interface(network_card *fastest, char *interface, bool is_guest) {
    if (!is_guest && strcmp(line_of(interface, "operstate").text, "up") == 0)
        consider(fastest, interface, strtod(line_of(interface, "speed").text, NULL) / 1000, false);
}

static void consider_all(network_card *fastest, const char *root, const char *pattern,
                         void (*consider_one)(network_card *, char *, bool)) {
    char *paths = xformat("%s/sys/class/%s", root, pattern);
    bool is_guest = pcie_is_under_hypervisor(root);
    glob_t found;
    if (glob(paths, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            consider_one(fastest, found.gl_pathv[i], is_guest);
        globfree(&found);
    }
    free(paths);
}

network_card network_card_fastest(const char *root) {
    network_card fastest = {.gbs = NAN};
    consider_all(&fastest, root, "infiniband/*/ports/*", consider_port);
    if (isnan(fastest.gbs))
        consider_all(&fastest, root, "net/*", consider_interface);
    return fastest;
}
