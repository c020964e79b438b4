#include "device/host/pcie_path.h"

#include "base/alloc.h"
#include "base/text.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST_LINK = 32 };

/* Returns the number at the start of one of a device's files, or NaN unless it is positive. */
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

/* Generations 1 and 2 run at 2.5 and 5 GT/s. From generation 3, at 8 GT/s, each doubles the
 * speed. */
static double read_generation(const char *folder) {
    return round(log2(read_number(folder, "max_link_speed")));
}

bool pcie_is_under_hypervisor(const char *root) {
    char *path = xformat("%s/proc/cpuinfo", root), *line = NULL;
    FILE *file = fopen(path, "re");
    size_t capacity = 0;
    bool found = false;
    /* Only the first CPU's paragraph is read. It ends with an empty line. */
    while (file && !found && getline(&line, &capacity, file) > 1)
        found = strncmp(line, "flags", 5) == 0 && strstr(line, " hypervisor");
    if (file)
        (void)fclose(file); /* The file was only read, so a failure loses nothing. */
    free(line);
    free(path);
    return found;
}

/* In sysfs, a device's folder lies inside that of the port above it. The two topmost are the ends
 * of the link at the CPU. */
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
        self.hidden = pcie_is_under_hypervisor(root);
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

int pcie_count_gpus(const char *root, int pci_id) {
    enum { DISPLAY_CLASS = 0x03 };
    char *bus = xformat("%s/sys/bus/pci/devices", root);
    DIR *listing = opendir(bus);
    int count = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char *folder = xformat("%s/%s", bus, entry->d_name);
        count += read_number(folder, "vendor") == pci_id &&
                 floor(read_number(folder, "class") / 0x10000) == DISPLAY_CLASS;
        free(folder);
    }
    if (listing)
        require_zero(closedir(listing), "closedir");
    free(bus);
    return count;
}
