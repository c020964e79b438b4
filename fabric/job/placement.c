#include "fabric/job/placement.h"

#include "base/alloc.h"
#include "device/cpu/cpu.h"
#include "device/host/limits.h"
#include "fabric/job/job.h"
#include "record/keys.h"
#include "thread/topology.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CPUS = 8192, MOST_THREAD_SHARDS = 1024 };

static _Atomic(json_t *) job_hosts;

/* A quota is taken to cover all the shards of the host, as a container's does. */
static int fair_threads(const placement *self) {
    int cores = topology_cores() / self->core_sharers;
    return host_default_threads(cores > 1 ? cores : 1, host_cpu_quota("") / self->host_shards);
}

placement placement_alone(const device_list *devices, int shards) {
    placement self = {
        .devices = {devices->items, devices->items[0]->kind == DEVICE_CPU ? 1 : (size_t)shards},
        .shards = shards,
        .hosts = 1,
        .host_shards = shards,
        .core_sharers = shards,
    };
    self.threads = fair_threads(&self);
    return self;
}

status placement_asked(const device_list *devices, const char *option, int shards,
                       placement *placed) {
    bool on_cpu = devices->items[0]->kind == DEVICE_CPU;
    if (on_cpu && shards > MOST_THREAD_SHARDS)
        return fail(STATUS_USAGE, "%s %d: one process runs at most %d", option, shards,
                    MOST_THREAD_SHARDS);
    if (!on_cpu && (size_t)shards > devices->count)
        return fail(STATUS_FAILED, "%s %d needs as many GPUs, and %zu are selected", option, shards,
                    devices->count);
    *placed = placement_alone(devices, shards);
    return STATUS_OK;
}

placement placement_keep(plan *cases, const placement *placed) {
    placement kept = *placed;
    kept.devices.items =
        plan_keep(cases, placed->devices.items, placed->devices.count * sizeof(device *));
    return kept;
}

const json_t *placement_job_hosts(void) {
    return job_hosts;
}

/* Writes the process's affinity mask as text, with a '0' or a '1' for each CPU. */
static status mask_read(char text[MOST_CPUS + 1]) {
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(getpid(), sizeof mask, mask) != 0)
        return fail(STATUS_FAILED, "sched_getaffinity: %s", strerror(errno));
    size_t end = 0;
    for (size_t cpu = 0; cpu < MOST_CPUS; cpu++) {
        text[cpu] = CPU_ISSET_S(cpu, sizeof mask, mask) ? '1' : '0';
        end = text[cpu] == '1' ? cpu + 1 : end;
    }
    text[end] = '\0';
    return STATUS_OK;
}

static bool masks_overlap(const char *one, const char *other) {
    for (; *one && *other; one++, other++)
        if (*one == '1' && *other == '1')
            return true;
    return false;
}

/* Counts the hosts and the ranks on this host, and returns this process's local rank. */
static int neighbours_count(const json_t *everyone, placement *self) {
    const json_t *own = json_array_get(everyone, (size_t)job_rank());
    json_t *hosts = json_array();
    int local_rank = 0;
    for (int rank = 0; rank < job_size(); rank++) {
        const json_t *other = json_array_get(everyone, (size_t)rank);
        list_add_once(hosts, props_text(other, KEY_HOST));
        if (!props_is(other, KEY_HOST, props_text(own, KEY_HOST)))
            continue;
        bool shares = masks_overlap(props_text(own, "cpus"), props_text(other, "cpus"));
        self->host_shards++;
        local_rank += rank < job_rank();
        self->core_sharers += shares;
        self->core_slot += shares && rank < job_rank();
    }
    self->hosts = (int)json_array_size(hosts);
    json_decref(atomic_exchange(&job_hosts, hosts));
    return local_rank;
}

static status devices_check(const json_t *everyone) {
    const json_t *first = json_array_get(everyone, 0);
    for (size_t rank = 1; rank < json_array_size(everyone); rank++) {
        const json_t *own = json_array_get(everyone, rank);
        const char *uuid = props_text(own, KEY_UUID), *host = props_text(own, KEY_HOST);
        if (props_is(own, KEY_DEVICE, "cpu") != props_is(first, KEY_DEVICE, "cpu"))
            return fail(STATUS_FAILED,
                        "rank 0 has %s on %s, but rank %zu has %s on %s: all shards need one kind "
                        "of device (-b gpu says why a GPU is missing)",
                        props_text(first, KEY_DEVICE), props_text(first, KEY_HOST), rank,
                        props_text(own, KEY_DEVICE), host);
        for (size_t before = 0; *uuid && before < rank; before++)
            if (props_is(json_array_get(everyone, before), KEY_UUID, uuid))
                return fail(STATUS_FAILED,
                            "ranks %zu and %zu would share one GPU (%s on %s, %s): start one rank "
                            "for each GPU, and let each see its own",
                            before, rank, props_text(own, KEY_DEVICE), host, uuid);
    }
    return STATUS_OK;
}

/* Gathers every rank's identity, along with one more field. */
static status introduce(const char *key, const char *text, json_t **everyone) {
    json_t *own = rank_status_describe(job_rank_status(), job_rank());
    props_set_text(own, key, text);
    return job_gather(own, everyone);
}

status placement_in_job(const device_list *visible, placement *placed) {
    placement self = {.shards = job_size()};
    char mask[MOST_CPUS + 1] = "";
    json_t *everyone = NULL;
    status outcome = job_agree(mask_read(mask));
    if (outcome == STATUS_OK)
        outcome = introduce("cpus", mask, &everyone);
    if (outcome != STATUS_OK)
        return outcome;
    size_t local_rank = (size_t)neighbours_count(everyone, &self);
    json_decref(everyone);

    self.devices = (device_list){visible->items + local_rank % visible->count, 1};
    rank_status_register(job_rank_status(), job_rank(), self.devices.items[0]->id);
    outcome = introduce(KEY_UUID, self.devices.items[0]->uuid, &everyone);
    if (outcome != STATUS_OK)
        return outcome;
    outcome = devices_check(everyone);
    json_decref(everyone);

    double fewest = -fair_threads(&self);
    if (outcome == STATUS_OK)
        outcome = job_max(&fewest, 1);
    self.threads = (int)-fewest;
    if (outcome == STATUS_OK)
        *placed = self;
    return outcome;
}
