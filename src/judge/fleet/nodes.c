#include "judge/fleet/nodes.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/fleet/ages.h"
#include "judge/fleet/order.h"
#include "judge/node/hardware.h"
#include "record/hosts.h"
#include "record/sign_off.h"

static int series_order(const fleet_run *one, const fleet_run *other) {
    int order = first_nonzero(fleet_name_order(one->host, other->host),
                              ORDER_OF(one->command, other->command));
    if (!order)
        order = first_nonzero(fleet_name_order(one->terms.level, other->terms.level),
                              ORDER_OF(one->is_whole_host, other->is_whole_host));
    return order ? order : ORDER_OF(one->machine, other->machine);
}

/* Within a series the newest run comes first, and those without a credible date come last. */
static int series_and_age_order(const void *left, const void *right) {
    const fleet_run *one = *(const fleet_run *const *)left,
                    *other = *(const fleet_run *const *)right;
    int order = first_nonzero(series_order(one, other),
                              ORDER_OF(fmax(other->started, 0), fmax(one->started, 0)));
    return order ? order : fleet_name_order(one->file, other->file);
}

const fleet_run **nodes_current_runs(const fleet *self) {
    const fleet_run **runs = (const fleet_run **)xcalloc(self->run_count + 1, sizeof *runs);
    for (size_t i = 0; i < self->run_count; i++)
        runs[i] = &self->runs[i];
    sort((void *)runs, self->run_count, sizeof *runs, series_and_age_order);
    size_t kept = 0;
    for (size_t i = 0; i < self->run_count; i++)
        if (kept == 0 || series_order(runs[kept - 1], runs[i]) != 0)
            runs[kept++] = runs[i];
    runs[kept] = NULL;
    return runs;
}

/* `nodes` maps each host to its row. A host that it lacks gets a new row. */
static json_t *node_named(json_t *nodes, const char *host) {
    char *name = text_valid(host);
    if (!json_object_get(nodes, name))
        props_set(nodes, name, json_pack("{sss{}}", KEY_HOST, name, KEY_UNCHECKED));
    json_t *node = json_object_get(nodes, name);
    free(name);
    return node;
}

/* `cases` may be NULL. */
static void add_gap(json_t *node, node_gap gap, const char *cases) {
    json_t *gaps = json_object_get(node, KEY_UNCHECKED);
    if (!json_object_get(gaps, node_gap_name(gap)))
        props_set(gaps, node_gap_name(gap), json_array());
    if (cases)
        list_add_once(json_object_get(gaps, node_gap_name(gap)), cases);
}

static void expect_gpus(json_t *node, int64_t count) {
    if (count > props_int(node, KEY_EXPECTED_GPUS, 0))
        props_set_int(node, KEY_EXPECTED_GPUS, count);
}

/* The run that saw the most GPUs describes the node's hardware. */
static void describe(json_t *node, const fleet_run *current) {
    expect_gpus(node, current->terms.expected_gpus);
    if (current->terms.skipped)
        add_gap(node, GAP_SKIPPED, current->terms.skipped);
    if ((int64_t)current->gpus <= props_int(node, KEY_GPU_COUNT, -1))
        return;
    props_set_text(node, KEY_MODEL, current->gpus ? current->terms.gpu_models : current->cpu);
    props_set_int(node, KEY_GPU_COUNT, (int64_t)current->gpus);
}

/* A test of some of a node's devices says nothing of the others. A run that was asked for all of
 * them may still have seen only some, as under CUDA_VISIBLE_DEVICES. */
static bool closes(const fleet_run *saved, const json_t *node, node_gap gap) {
    bool covers_node =
        saved->is_whole_host && (int64_t)saved->gpus >= props_int(node, KEY_GPU_COUNT, 0);
    return (saved->terms.closed_gaps & 1u << gap) && (covers_node || gap == GAP_LINKS);
}

/* Every node starts with these gaps, and any of its runs may close them. */
static void add_open_gaps(const fleet *self, json_t *nodes) {
    static const node_gap closable[] = {GAP_HEALTH, GAP_DEVICES, GAP_MEMORY, GAP_SUSTAINED,
                                        GAP_LINKS};
    for (size_t i = 0; i < COUNT_OF(closable); i++) {
        node_gap gap = closable[i];
        const char *name;
        json_t *node;
        json_object_foreach (nodes, name, node)
            if (gap != GAP_LINKS || props_int(node, KEY_GPU_COUNT, 0) > 1)
                add_gap(node, gap, NULL);
        for (size_t j = 0; j < self->run_count; j++) {
            node = node_named(nodes, self->runs[j].host);
            if (closes(&self->runs[j], node, gap)) /* Another run may have closed it already. */
                (void)json_object_del(json_object_get(node, KEY_UNCHECKED), node_gap_name(gap));
        }
    }
}

static void add_gaps_of_rates(const fleet *self, json_t *nodes) {
    for (size_t first = 0, end; first < self->sample_count; first = end) {
        end = fleet_group_end(self, first);
        const fleet_sample *members = self->samples + first, *last = self->samples + end - 1;
        const char *title = props_text(json_object_get(self->groups, members->group), KEY_CASE);
        if (members->place.host == last->place.host && !members->place.is_job)
            add_gap(node_named(nodes, members->place.host), GAP_COMPARISON, title);
        for (const fleet_sample *each = members; each <= last; each++)
            if (each->is_unjudged && !each->place.is_job)
                add_gap(node_named(nodes, each->place.host), GAP_SPEED, title);
    }
}

static bool was_run_again(const fleet *self, const fleet_place *place) {
    for (uint32_t i = 0; i < self->run_count; i++)
        if (self->runs[i].host == place->host && self->runs[i].is_whole_host &&
            fleet_is_later(self, i, place->run))
            return true;
    return false;
}

/* A GPU that passes in another host clears its fault, but that says nothing for the host in which
 * it failed. */
static void add_gaps_of_moved_gpus(const fleet *self, json_t *nodes) {
    for (size_t i = 0; i < self->cleared_count; i++) {
        const fleet_fault *fault = &self->cleared[i];
        const fleet_place *was = &fault->place;
        if (fault->finding.verdict > VERDICT_WARN && was->slot &&
            self->runs[fault->cleared_by].host != was->host && !was_run_again(self, was))
            add_gap(node_named(nodes, was->host), GAP_MOVED, was->id);
    }
}

static int by_host(const void *left, const void *right) {
    return fleet_name_order(props_text(*(json_t *const *)left, KEY_HOST),
                            props_text(*(json_t *const *)right, KEY_HOST));
}

/* Stores the rows in natural order. Takes ownership of `nodes`. */
static void store(json_t *nodes, run *into) {
    json_t **rows = (json_t **)xcalloc(json_object_size(nodes), sizeof *rows), *list = json_array();
    size_t count = 0;
    for (void *each = json_object_iter(nodes); each; each = json_object_iter_next(nodes, each))
        rows[count++] = json_object_iter_value(each);
    sort((void *)rows, count, sizeof *rows, by_host);
    for (size_t i = 0; i < count; i++)
        list_add(list, json_incref(rows[i]));
    props_set(into->details, KEY_NODES, list);
    free((void *)rows);
    json_decref(nodes);
}

void nodes_list(const fleet *self, run *into) {
    json_t *nodes = json_object();
    const fleet_run **runs = nodes_current_runs(self);
    for (const fleet_run **each = runs; *each; each++)
        describe(node_named(nodes, (*each)->host), *each);
    /* A host that only took part in a job has a sighting, but no run of its own. */
    for (size_t i = 0; i < self->sighting_count; i++) {
        const fleet_place *seen = &self->sightings[i];
        if (!seen->id)
            props_set_text(node_named(nodes, seen->host), KEY_LAST_RUN,
                           *seen->started ? seen->started : NULL);
    }
    add_open_gaps(self, nodes);
    add_gaps_of_rates(self, nodes);
    add_gaps_of_moved_gpus(self, nodes);
    store(nodes, into);
    props_set_bool(into->details, KEY_SIMULATED, self->is_simulated);
    free((void *)runs);
}

/* Two spellings of one host are one node after respelling. It keeps the gaps of both. */
static json_t *nodes_by_host(const json_t *rows) {
    json_t *nodes = json_object(), *row;
    size_t position;
    json_array_foreach (rows, position, row) {
        json_t *twin = json_object_get(nodes, props_text(row, KEY_HOST));
        if (twin)
            require_zero(json_object_update_missing(json_object_get(twin, KEY_UNCHECKED),
                                                    json_object_get(row, KEY_UNCHECKED)),
                         "json_object_update_missing");
        else
            props_set(nodes, props_text(row, KEY_HOST), json_incref(row));
        props_set_text(twin ? twin : row, KEY_STATE, node_state_name(NODE_PASSED));
    }
    return nodes;
}

static node_state state_given_by(const finding *found) {
    if (found->verdict <= VERDICT_WARN)
        return NODE_WARNED;
    if (found->verdict == VERDICT_INCOMPLETE)
        return NODE_INCOMPLETE;
    return props_is(found->details, KEY_CAUSE, AGES_OLD_RUN) ? NODE_STALE : NODE_FAULTY;
}

static void apply_finding(json_t *node, const finding *found) {
    const char *why = props_text(found->details, KEY_CAUSE);
    if (why && text_find(AGES_CAUSES, why) >= 0)
        add_gap(node, GAP_DATE, NULL);
    if (props_is(found->details, KEY_CAUSE, HARDWARE_UNREAD))
        add_gap(node, GAP_SENSORS, NULL);
    expect_gpus(node, props_int(found->details, KEY_EXPECTED_GPUS, 0));
    /* Among the rejected states, the earlier is the graver. */
    node_state given = state_given_by(found), held = node_state_of(node);
    if (held <= NODE_UNCHECKED || (given > NODE_UNCHECKED && given < held && held != NODE_SILENT))
        props_set_text(node, KEY_STATE, node_state_name(given));
}

static void add_shared_gap(const json_t *nodes, const char *host) {
    char *name = text_valid(host ? host : "");
    json_t *node = json_object_get(nodes, name);
    if (node)
        add_gap(node, GAP_SHARED, NULL);
    free(name);
}

/* A failure that blames no one host leaves both ends of its link, or its whole job, in doubt. */
static void apply_shared_failure(const json_t *nodes, const finding *found) {
    const json_t *job_hosts = json_object_get(found->details, KEY_JOB_HOSTS);
    for (size_t i = 0; i < json_array_size(job_hosts); i++)
        add_shared_gap(nodes, json_string_value(json_array_get(job_hosts, i)));
    if (props_text(found->details, KEY_PEER)) {
        add_shared_gap(nodes, found->host);
        add_shared_gap(nodes, props_text(found->details, KEY_PEER));
    }
}

static bool has_reservation(const json_t *node) {
    for (node_gap gap = 0; gap < GAP_MEMORY; gap++)
        if (json_object_get(json_object_get(node, KEY_UNCHECKED), node_gap_name(gap)))
            return true;
    return false;
}

void nodes_judge(run *into) {
    json_t *nodes = nodes_by_host(json_object_get(into->details, KEY_NODES)), *node;
    for (size_t i = 0; i < into->finding_count; i++) {
        const finding *found = into->findings[i];
        const char *host = finding_blamed_host(into, found);
        if (!host && found->verdict > VERDICT_WARN)
            apply_shared_failure(nodes, found);
        if (!host)
            continue;
        char *name = text_valid(host);
        node = json_object_get(nodes, name);
        /* A warning about a host that only the baseline has does not make it a node. */
        if (node)
            apply_finding(node, found);
        else if (found->verdict > VERDICT_WARN)
            props_set_text(
                node_named(nodes, name), KEY_STATE,
                node_state_name(found->verdict == VERDICT_INCOMPLETE ? NODE_SILENT : NODE_FAULTY));
        free(name);
    }
    const char *name;
    json_object_foreach (nodes, name, node)
        if (node_state_of(node) < NODE_UNCHECKED && has_reservation(node))
            props_set_text(node, KEY_STATE, node_state_name(NODE_UNCHECKED));
    store(nodes, into);
}
