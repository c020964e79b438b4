#include "judge/fleet/absent_gpus.h"

#include "base/alloc.h"
#include "judge/fleet/order.h"
#include "judge/node/summary.h"

typedef struct entry {
    const fleet_run *saved;
    fleet_place host;
} entry;

/* Among the runs of one command and host, those with GPUs come first. */
static int entry_order(const void *left, const void *right) {
    const fleet_run *one = ((const entry *)left)->saved, *other = ((const entry *)right)->saved;
    return first_nonzero(
        ORDER_OF(one->command, other->command),
        first_nonzero(by_address(one->host, other->host), ORDER_OF(other->gpus, one->gpus)));
}

static void add_fault(fleet *self, const entry *run_without, const char *evidence) {
    finding found = {.verdict = VERDICT_FAIL, .kind = "missing", .details = json_object()};
    found.message = xformat(
        "it found no GPU and measured only its CPU, but %s; see nvidia-smi, lspci and dmesg. "
        "If it is not meant to have one, compare its files apart or use -b cpu",
        evidence);
    summary_set_brief(&found, "found no GPU");
    props_set_text(found.details, KEY_CAUSE, "no_gpu");
    fleet_task task = {.test = run_without->saved->command, .effort.of[EFFORT_GPUS] = 1};
    fleet_add_demand(fleet_add_fault(self, run_without->host, &found),
                     (fleet_demand){.subject = run_without->host.host, .task = task});
    json_decref(found.details);
    free(found.message);
}

static bool starts_host(const entry *entries, size_t index) {
    return index == 0 || entries[index].saved->host != entries[index - 1].saved->host;
}

static void judge_command(fleet *self, const entry *entries, size_t count) {
    size_t hosts = 0, with_gpus = 0;
    for (size_t i = 0; i < count; i++) {
        hosts += starts_host(entries, i);
        with_gpus += starts_host(entries, i) && entries[i].saved->gpus > 0;
    }
    char *others = xformat("the same command found GPUs on %zu of %zu hosts", with_gpus, hosts);
    bool had_gpus = false;
    for (size_t i = 0; i < count; i++) {
        if (starts_host(entries, i))
            had_gpus = entries[i].saved->gpus > 0;
        if (entries[i].saved->gpus == 0 && entries[i].saved->cpu &&
            (had_gpus || 2 * with_gpus >= hosts))
            add_fault(self, &entries[i], had_gpus ? "another of its runs found GPUs" : others);
    }
    free(others);
}

void absent_gpus_add_faults(fleet *self) {
    entry *entries = xcalloc(self->sighting_count, sizeof *entries);
    size_t count = 0;
    for (size_t i = 0; i < self->sighting_count; i++)
        if (!self->sightings[i].id && self->runs[self->sightings[i].run].is_whole_host)
            entries[count++] = (entry){&self->runs[self->sightings[i].run], self->sightings[i]};
    sort(entries, count, sizeof *entries, entry_order);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1;
             end < count && entries[end].saved->command == entries[first].saved->command;)
            end++;
        judge_command(self, entries + first, end - first);
    }
    free(entries);
}
