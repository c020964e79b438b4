#include "device/host/pcie_path.h"

#include "base/alloc.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST_LINK = 32 };

/* The number that starts one of a device's files; NaN unless it is positive. */
static double read_number(const char *folder, const char *name) {
    char *path = xformat("%s/%s", folder, name), line[32];
    double number = text_read_line(path, line, sizeof line) ? strtod(line, NULL) : NAN;
    free(path);
    return number > 0 ? number : NAN;
}

static double read_width(const char *folder) {
    double width = read_number(folder, "max_link_width");
    return width <= WIDEST_LINK ? width : NAN;
}

/* 2.5 and 5 GT/s, then doubling from 8. */
static double read_generation(const char *folder) {
    return round(log2(read_number(folder, "max_link_speed")));
}

static bool under_hypervisor(const char *root) {
    char *path = xformat("%s/proc/cpuinfo", root), *line = NULL;
    FILE *file = fopen(path, "re");
    size_t capacity = 0;
    bool found = false;
    while (file && !found && getline(&line, &capacity, file) > 1) /* the first CPU's paragraph */
        found = strncmp(line, "flags", 5) == 0 && strstr(line, " hypervisor");
    if (file)
        (void)fclose(file); /* it was only read */
    free(line);
    free(path);
    return found;
}

/* A device's folder lies in that of the port above it. The topmost two are the root's link. */
static void walk_to_root(char *folder, pcie_path *self) {
    double generation = read_generation(folder), width = self->card_width;
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        double port_generation = read_generation(folder), port_width = read_width(folder);
        if (isnan(port_generation) || isnan(port_width))
            return;
        if (isnan(self->slot_width))
            self->slot_width = port_width;
        self->root_generation = fmin(generation, port_generation);
        self->root_width = fmin(width, port_width);
        generation = port_generation;
        width = port_width;
    }
}

pcie_path pcie_path_read(const char *root, const char *address, int pci_id) {
    pcie_path self = {NAN, NAN, NAN, NAN, false};
    char *link = xformat("%s/sys/bus/pci/devices/%s", root, address);
    char *folder = realpath(link, NULL);
    if (folder && read_number(folder, "vendor") == pci_id) {
        self.card_width = read_width(folder);
        self.hidden = under_hypervisor(root);
        if (!self.hidden)
            walk_to_root(folder, &self);
    }
    free(folder);
    free(link);
    return self;
}

double pcie_lane_gbs(double generation) {
    static const double gbs[] = {0.25, 0.5, 0.985, 1.969, 3.938, 7.563};
    const size_t known = COUNT_OF(gbs);
    return generation >= 1 && generation <= (double)known ? gbs[(size_t)generation - 1] : NAN;
}
