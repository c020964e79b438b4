#include "fabric/scan/roster.h"

#include "base/alloc.h"
#include "fabric/job/job.h"
#include "input/host_groups.h"
#include "judge/fleet/fleet.h"
#include "record/keys.h"

#include <stdio.h>
#include <stdlib.h>

#define KEY_CARD_NAME "card_name"
#define KEY_CARD_COUNT "card_count"
#define KEY_CARD_GBS "card_gbs"
#define KEY_CARD_HAS_RDMA "card_has_rdma"

static json_t *describe_own_rank(const device *own) {
    json_t *rank = rank_status_describe(job_rank_status(), job_rank());
    network_card card = network_card_fastest("");
    props_set_text(rank, KEY_MODEL, own->name);
    props_set_text(rank, KEY_UUID, *own->uuid ? own->uuid : NULL);
    props_set_text(rank, KEY_SERIAL, props_text(own->facts, KEY_SERIAL));
    props_set_text(rank, KEY_CARD_NAME, card.name);
    props_set_real(rank, KEY_CARD_GBS, card.gbs);
    props_set_int(rank, KEY_CARD_COUNT, card.count);
    props_set_bool(rank, KEY_CARD_HAS_RDMA, card.has_rdma);
    return rank;
}

static roster_host host_of_rank(const json_t *rank, const char *name) {
    roster_host host = {.name = name,
                        .card = {.gbs = props_real(rank, KEY_CARD_GBS),
                                 .has_rdma = props_bool(rank, KEY_CARD_HAS_RDMA),
                                 .count = (int)props_int(rank, KEY_CARD_COUNT, 0)}};
    snprintf(host.card.name, sizeof host.card.name, "%s", props_text(rank, KEY_CARD_NAME));
    return host;
}

static int host_order(const void *left, const void *right) {
    const roster_host *one = left, *other = right;
    int order = fleet_name_order(one->group, other->group);
    return order ? order : fleet_name_order(one->name, other->name);
}

status roster_gather(const device *own, roster *self) {
    status outcome = job_gather(describe_own_rank(own), &self->ranks);
    if (outcome != STATUS_OK)
        return outcome;
    json_t *positions = json_object();
    self->hosts = xcalloc((size_t)job_size(), sizeof *self->hosts);
    for (int rank = 0; rank < job_size(); rank++) {
        const json_t *each = json_array_get(self->ranks, (size_t)rank);
        const char *name = props_text(each, KEY_HOST) ? props_text(each, KEY_HOST) : "";
        if (!json_object_get(positions, name)) {
            props_set_int(positions, name, self->host_count);
            self->hosts[self->host_count++] = host_of_rank(each, name);
        }
        roster_host *host = &self->hosts[props_int(positions, name, 0)];
        host->ranks = xgrow(host->ranks, (size_t)host->rank_count, sizeof *host->ranks);
        host->ranks[host->rank_count++] = rank;
        if (host->rank_count > self->rail_count)
            self->rail_count = host->rank_count;
    }
    json_decref(positions);
    qsort(self->hosts, (size_t)self->host_count, sizeof *self->hosts, host_order);
    return STATUS_OK;
}

status roster_set_groups(roster *self, const json_t *topology, const char *path) {
    for (roster_host *each = self->hosts; each < self->hosts + self->host_count; each++) {
        each->group = host_groups_find(topology, each->name);
        if (!each->group)
            return fail(
                STATUS_USAGE,
                "%.400s does not say which group '%s' is in, and that is a host of this job", path,
                each->name);
    }
    qsort(self->hosts, (size_t)self->host_count, sizeof *self->hosts, host_order);
    return STATUS_OK;
}

void roster_clear(roster *self) {
    for (int i = 0; i < self->host_count; i++)
        free(self->hosts[i].ranks);
    free(self->hosts);
    json_decref(self->ranks);
    *self = (roster){0};
}

const roster_host *roster_host_of(const roster *self, int rank) {
    for (const roster_host *each = self->hosts; each < self->hosts + self->host_count; each++)
        for (int rail = 0; rail < each->rank_count; rail++)
            if (each->ranks[rail] == rank)
                return each;
    return NULL;
}

const char *roster_device_id(const roster *self, int rank) {
    return props_text(json_array_get(self->ranks, (size_t)rank), KEY_DEVICE);
}

bool roster_hosts_are_alike(const roster *self, const roster_host *one, const roster_host *other) {
    return one->rank_count == other->rank_count &&
           props_is(json_array_get(self->ranks, (size_t)one->ranks[0]), KEY_MODEL,
                    props_text(json_array_get(self->ranks, (size_t)other->ranks[0]), KEY_MODEL));
}
