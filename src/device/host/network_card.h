/* Reads the line rate of the host's network cards from sysfs. `root` is the folder that holds proc/
 * and sys/, which is "" on a running system. */
#pragma once

#include <stdbool.h>

typedef struct network_card {
    char name[64];
    double gbs; /* in each direction; NaN if no card has a rate that can be trusted */
    bool has_rdma;
    int count; /* of the active ports that have this rate */
} network_card;

/* Returns the fastest card whose port is up. A card with RDMA is preferred to any without, since
 * MPI and NCCL prefer it too. */
network_card network_card_fastest(const char *root);
