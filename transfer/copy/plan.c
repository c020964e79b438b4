#include "transfer/copy/plan.h"

#include "base/sizes.h"
#include "device/cpu/cpu.h"
#include "measure/axis.h"
#include "thread/topology.h"
#include "transfer/bounds.h"
#include "transfer/copy/cuda/gpu.h"

#include <stdlib.h>

enum { MAX_NODES = 64 };

static const benchmark *const benchmarks[] = {
    [VENDOR_CPU] = &copy_benchmark,
    [VENDOR_CUDA] = IF_CUDA(&cuda_copy_benchmark),
};
REQUIRE_EVERY_VENDOR(benchmarks);

typedef struct planner {
    plan *cases;
    /* `sweep` and `threads` are set only by copy_plan_sweep. */
    const copy_request *sweep;
    const json_t *threads;
    bool together;
    case_origin origin;
    json_t *settings;
    device_list gpus;
    int64_t bytes;
} planner;

/* Describes how a copy that involves a GPU is made. */
typedef struct copy_style {
    int64_t copies; /* how many are in flight at once; 0 for a blocking copy */
    bool pageable, duplex;
} copy_style;

typedef enum copy_path { HOST_TO_GPU, GPU_TO_HOST, WITHIN_GPU, GPU_TO_PEER } copy_path;

static planner planner_open(plan *cases, const device_list *devices, json_t *settings) {
    planner self = {.cases = cases, .origin = CASE_DEFAULT, .settings = settings};
    for (size_t i = 0; i < devices->count; i++)
        if (devices->items[i]->kind != DEVICE_CPU)
            device_list_add(&self.gpus, devices->items[i]);
    return self;
}

static bool has_room(const planner *self) {
    return self->cases->count <= MAX_CASES;
}

static bench_case *add_case(const planner *self, device *target, const char *src, const char *dst,
                            const char *method) {
    bench_case *added =
        plan_add(self->cases, benchmarks[target->vendor], target, NULL, self->settings);
    added->origin = self->origin;
    props_set_text(added->params, KEY_SRC, src);
    props_set_text(added->params, KEY_DST, dst);
    props_set_text(added->params, KEY_METHOD, method);
    props_set_int(added->params, KEY_SIZE_BYTES, self->bytes);
    return added;
}

static bench_case *add_host(const planner *self, const char *method, int64_t threads) {
    bench_case *added = add_case(self, cpu_device(), COPY_HOST, COPY_HOST, method);
    props_set_int(added->params, KEY_THREADS, threads);
    return added;
}

/* Adds a case for each ordered pair of NUMA nodes. It runs on the source node, with that node's
 * share of the threads. */
static void add_numa_pairs(const planner *self, int64_t threads) {
    int nodes[MAX_NODES],
        count = (int)size_min((size_t)topology_nodes(nodes, MAX_NODES), MAX_NODES);
    for (int from = 0; count > 1 && from < count; from++)
        for (int to = 0; to < count; to++) {
            bench_case *added = add_host(self, "streaming", threads > count ? threads / count : 1);
            props_set_int(added->params, "src_node", nodes[from]);
            props_set_int(added->params, "dst_node", nodes[to]);
            /* Containers often forbid placing memory, so the case is skipped if that is refused. */
            if (added->origin == CASE_ASKED)
                added->origin = CASE_DEFAULT;
        }
}

static void add_host_copies(const planner *self, bool between_nodes) {
    const json_t *threads = self->threads;
    add_host(self, "memcpy", 1);
    for (size_t i = 0; i < json_array_size(threads) && has_room(self); i++) {
        add_host(self, "streaming", json_integer_value(json_array_get(threads, i)));
        if (between_nodes)
            add_numa_pairs(self, json_integer_value(json_array_get(threads, i)));
    }
}

static bench_case *add_gpu(const planner *self, device *gpu, copy_path path, device *peer,
                           copy_style style) {
    const char *dst = path == GPU_TO_HOST ? COPY_HOST : path == GPU_TO_PEER ? peer->id : gpu->id;
    bench_case *added = add_case(self, gpu, path == HOST_TO_GPU ? COPY_HOST : gpu->id, dst,
                                 style.copies ? "async" : "blocking");
    added->context = peer;
    if (path == HOST_TO_GPU || path == GPU_TO_HOST)
        props_set_text(added->params, KEY_MEMORY, style.pageable ? "pageable" : "pinned");
    if (style.copies)
        props_set_int(added->params, KEY_COPIES, style.copies);
    if (style.duplex)
        props_set_bool(added->params, KEY_DUPLEX, true);
    return added;
}

void copy_plan_join(plan *cases, size_t first) {
    plan_join(cases, first);
    for (size_t i = first; i < cases->count; i++)
        props_set_bool(cases->cases[i]->params, KEY_TOGETHER, true);
}

static void join_from(const planner *self, size_t first) {
    if (self->together && self->gpus.count > 1)
        copy_plan_join(self->cases, first);
}

/* Returns the round in which a pair of GPUs is measured. When pairs run together, those of one
 * round never use the same link in the same direction. Otherwise, a round holds the pairs of one
 * source. */
static size_t round_of(const planner *self, size_t from, size_t to, bool duplex) {
    size_t count = self->gpus.count;
    if (!self->together)
        return from;
    return duplex ? (from + to) % count : (to + count - from) % count;
}

static void add_peers(const planner *self, copy_style style) {
    device **gpus = self->gpus.items;
    for (size_t round = 0; round < self->gpus.count; round++) {
        size_t first = self->cases->count;
        for (size_t from = 0; from < self->gpus.count; from++)
            for (size_t to = style.duplex ? from : 0; to < self->gpus.count; to++)
                if (from != to && round_of(self, from, to, style.duplex) == round)
                    add_gpu(self, gpus[from], GPU_TO_PEER, gpus[to], style);
        join_from(self, first);
    }
}

static void add_on_each_gpu(const planner *self, copy_path path, copy_style style) {
    if (path == GPU_TO_PEER) {
        add_peers(self, style);
        return;
    }
    size_t first = self->cases->count;
    for (size_t i = 0; i < self->gpus.count; i++)
        add_gpu(self, self->gpus.items[i], path, NULL, style);
    join_from(self, first);
}

static void add_async(const planner *self, copy_path path, copy_style style) {
    const json_t *counts = self->sweep->async_copies;
    for (size_t i = 0; i < json_array_size(counts) && has_room(self); i++) {
        style.copies = json_integer_value(json_array_get(counts, i));
        add_on_each_gpu(self, path, style);
    }
}

/* A blocking copy goes in only one direction at a time, so a duplex sweep has none. */
static void add_path(const planner *self, copy_path path) {
    const copy_request *sweep = self->sweep;
    bool involves_host = path == HOST_TO_GPU || path == GPU_TO_HOST;
    bool duplex = sweep->duplex && path != WITHIN_GPU, blocking = sweep->blocking && !duplex;
    if (sweep->pinned || !involves_host) {
        if (blocking)
            add_on_each_gpu(self, path, (copy_style){0});
        add_async(self, path, (copy_style){.duplex = duplex});
    }
    if (sweep->pageable && involves_host) {
        if (blocking)
            add_on_each_gpu(self, path, (copy_style){.pageable = true});
        if (sweep->pageable_async)
            add_async(self, path, (copy_style){.pageable = true});
    }
}

/* Copies between GPUs come last. A GPU that hangs has by then been found by a copy that involves no
 * other GPU, so its healthy peers are not abandoned along with it. */
void copy_plan_sweep(plan *cases, measure_context *context, const copy_request *sweep) {
    planner self = planner_open(cases, &context->devices, context->settings);
    self.sweep = sweep;
    self.threads = measure_threads(context);
    self.together = measure_together(context, false);
    self.origin = sweep->sizes_are_default ? CASE_DEFAULT_SWEEP : CASE_ASKED;
    size_t count = json_array_size(sweep->sizes);
    for (size_t i = 0; i < count && has_room(&self); i++) {
        self.bytes = json_integer_value(json_array_get(sweep->sizes, i));
        /* A small copy stays in the cache and says nothing about the path between NUMA nodes, so
         * the default sweep measures that path only at its last size. */
        if (sweep->h2h)
            add_host_copies(&self, !sweep->sizes_are_default || i + 1 == count);
        if (sweep->h2d)
            add_path(&self, HOST_TO_GPU);
        if (sweep->d2h && !sweep->duplex)
            add_path(&self, GPU_TO_HOST);
        if (sweep->within)
            add_path(&self, WITHIN_GPU);
        if (sweep->peers)
            add_path(&self, GPU_TO_PEER);
    }
    free(self.gpus.items);
}

void copy_plan_main(plan *cases, const device_list *devices, int threads, json_t *settings) {
    planner self = planner_open(cases, devices, settings);
    self.bytes = bounds_large_size(cpu_device());
    if (threads > 0)
        add_host(&self, "streaming", threads);
    for (size_t i = 0; i < self.gpus.count; i++) {
        device *gpu = self.gpus.items[i];
        for (copy_path path = HOST_TO_GPU; path <= WITHIN_GPU; path++) {
            self.bytes = path == WITHIN_GPU ? bounds_large_size(gpu) : bounds_link_size(gpu);
            add_gpu(&self, gpu, path, NULL, (copy_style){.copies = 1});
        }
    }
    free(self.gpus.items);
}

void copy_plan_peers(plan *cases, const device_list *devices, json_t *settings) {
    planner self = planner_open(cases, devices, settings);
    self.bytes = INT64_MAX;
    for (size_t i = 0; i < self.gpus.count; i++)
        if (bounds_link_size(self.gpus.items[i]) < self.bytes)
            self.bytes = bounds_link_size(self.gpus.items[i]);
    add_peers(&self, (copy_style){.copies = 1});
    free(self.gpus.items);
}
