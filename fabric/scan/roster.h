/* The hosts of a job, and the ranks on each. A host's first rank is on rail 0, its second on rail
 * 1, and so on. */
#pragma once

#include "device/host/network_card.h"
#include "fabric/job/placement.h"

typedef struct roster_host {
    const char *name;
    const char *group; /* NULL without a topology */
    int *ranks;        /* of the job, by rail */
    int rank_count;
    network_card card;
} roster_host;

/* The texts belong to `ranks` and to the topology. */
typedef struct roster {
    json_t *ranks; /* each rank's identity and model */
    /* These are in natural order of their names, within that of their groups. Neighbours in the
     * list are therefore likely to be neighbours in the fabric. */
    roster_host *hosts;
    int host_count, rail_count;
} roster;

/* This is an exchange of the job, so every rank calls it from a worker. */
MUST_CHECK status roster_gather(const device *own, roster *self);
/* Gives each host its group, or a usage error that names a host that the table at `path` lacks. */
MUST_CHECK status roster_set_groups(roster *self, const json_t *topology, const char *path);
void roster_clear(roster *self);

const roster_host *roster_host_of(const roster *self, int rank);
const char *roster_device_id(const roster *self, int rank);
/* Tells whether two hosts have as many ranks as each other, on the same model of device. */
bool roster_hosts_are_alike(const roster *self, const roster_host *one, const roster_host *other);
