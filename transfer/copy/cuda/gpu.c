/* Copies to, from, within and between GPUs. One iteration copies each pair of buffers once. The
 * case's device queues the forward copies, and its events time both directions. */
#include "transfer/copy/cuda/gpu.h"

#include "base/alloc.h"
#include "thread/watchdog.h"
#include "transfer/bounds.h"
#include "transfer/copy/cuda/peer.h"
#include "transfer/copy/location.h"

#include <math.h>
#include <stdlib.h>

/* Each copy in flight has its own source, destination and data. */
typedef struct buffer_pair {
    location source, target;
    stream *queue;
    void *from, *to;
    pattern data;
} buffer_pair;

typedef struct gpu_copy {
    size_t bytes;
    bool blocking, duplex;
    location source, target;
    device *peer;          /* the destination, if it is another GPU */
    stream *second_stream; /* on the peer, or for the reverse copies of a duplex case */
    CUevent fork, join;
    buffer_pair *pairs; /* in a duplex case, the odd pairs copy in reverse */
    size_t pair_count;
    int64_t last_iterations; /* in the latest sample */
} gpu_copy;

static status attach(device *gpu) {
    return gpu->ops->attach(gpu);
}

/* Attaches the thread to the case's device again, as the sampler expects. An error in `outcome`
 * takes precedence. */
static status reattach(trial *subject, status outcome) {
    status_keeper keeper = {0};
    status_keep(&keeper, outcome);
    status_keep(&keeper, attach(subject->device));
    return status_kept(&keeper);
}

static bool is_within_gpu(const gpu_copy *self) {
    return self->source.kind == self->target.kind && !self->peer;
}

static status open_second_stream(trial *subject) {
    gpu_copy *self = subject->state;
    device *owner = self->peer ? self->peer : subject->device;
    if (owner->fault)
        return fail(STATUS_FAILED, "%s cannot be used: %s", owner->id, owner->fault);
    watchdog_step("opening %s for a copy", owner->id);
    status outcome = STATUS_OK;
    if (self->duplex)
        outcome = CUDA_CALL(cuEventCreate, &self->fork, CU_EVENT_DISABLE_TIMING);
    if (outcome == STATUS_OK)
        outcome = attach(owner);
    if (outcome == STATUS_OK)
        outcome = owner->ops->open_stream(owner, &self->second_stream);
    if (outcome == STATUS_OK && self->duplex)
        outcome = CUDA_CALL(cuEventCreate, &self->join, CU_EVENT_DISABLE_TIMING);
    return outcome == STATUS_OK ? outcome : fail(outcome, "%s: %s", owner->id, error_text());
}

static status connect_peer(trial *subject) {
    const gpu_copy *self = subject->state;
    bool direct = false;
    status outcome = cuda_peer_connect(subject->device, self->peer, &direct);
    if (outcome != STATUS_OK)
        return outcome;
    props_set_text(subject->result->details, KEY_PATH, direct ? "direct" : "host");
    result_label(subject->result, direct ? "direct" : "through the host");
    return STATUS_OK;
}

static location location_of(const json_t *params, const char *end, stream *queue) {
    if (!props_is(params, end, COPY_HOST))
        return (location){LOCATION_DEVICE, queue};
    return (location){
        props_is(params, KEY_MEMORY, "pageable") ? LOCATION_PAGEABLE : LOCATION_PINNED, queue};
}

/* Checks that each end has room for `bytes`. Cases that start together cannot see one another's
 * allocations yet, so their buffers are counted here too. */
static status check_room(trial *subject, double bytes) {
    const gpu_copy *self = subject->state;
    const location ends[] = {self->source, self->target};
    bool sends_and_receives = self->peer && !self->duplex && subject->companions > 1;
    status outcome = STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(ends) && outcome == STATUS_OK; i++) {
        int on_gpu = is_within_gpu(self) || sends_and_receives ? 2 : 1;
        int buffers = ends[i].kind == LOCATION_DEVICE ? on_gpu : subject->companions;
        outcome = location_check_room(ends[i], bytes * buffers);
    }
    return outcome;
}

static void describe(trial *subject) {
    const gpu_copy *self = subject->state;
    const device *gpu = subject->device;
    result *measured = subject->result;
    if (is_within_gpu(self)) {
        bool cached = bounds_label_cache(measured, 2 * measured->work, gpu->cache_bytes);
        measured->peak = cached ? NAN : gpu->peak_gbs / 2; /* each byte is read and written */
        return;
    }
    /* A link is slower than memory, so a cache that holds only part of the data does not change the
     * rate. */
    if (measured->work <= (double)gpu->cache_bytes)
        bounds_label_cache(measured, measured->work, gpu->cache_bytes);
    if (self->duplex)
        result_label(measured, "both directions added");
    if (!self->blocking && props_is(measured->params, KEY_MEMORY, "pageable"))
        result_label(measured, "the driver may block");
    if (!self->peer)
        measured->peak = bounds_link_gbs(gpu) * (self->duplex ? 2 : 1);
}

static status prepare_pairs(trial *subject, size_t count) {
    gpu_copy *self = subject->state;
    uint64_t seed = (uint64_t)props_int(subject->spec->settings, SETTING_SEED, 1);
    self->pairs = xcalloc(count, sizeof *self->pairs);
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && self->pair_count < count) {
        bool back = self->duplex && self->pair_count % 2;
        buffer_pair *next = &self->pairs[self->pair_count];
        *next = (buffer_pair){
            .source = back ? self->target : self->source,
            .target = back ? self->source : self->target,
            .queue = back ? self->second_stream : subject->stream,
            .data = pattern_create(seed, self->pair_count++),
        };
        watchdog_step("preparing a copy from %s to %s", location_name(next->source),
                      location_name(next->target));
        outcome = location_allocate(next->source, self->bytes, &next->from);
        if (outcome == STATUS_OK)
            outcome = location_allocate(next->target, self->bytes, &next->to);
        if (outcome == STATUS_OK)
            outcome = location_fill(next->source, next->data, next->from, self->bytes);
    }
    return outcome;
}

static status setup(trial *subject) {
    gpu_copy *self = subject->state;
    const json_t *params = subject->spec->params;
    self->bytes = (size_t)props_int(params, KEY_SIZE_BYTES, 0);
    self->blocking = props_is(params, KEY_METHOD, "blocking");
    self->duplex = props_bool(params, KEY_DUPLEX);
    self->peer = subject->spec->context;
    size_t pairs = (size_t)props_int(params, KEY_COPIES, 1) * (self->duplex ? 2 : 1);
    double work = subject->result->work = (double)self->bytes * (double)pairs;

    status outcome = self->peer || self->duplex ? open_second_stream(subject) : STATUS_OK;
    self->source = location_of(params, KEY_SRC, subject->stream);
    self->target = location_of(params, KEY_DST, self->peer ? self->second_stream : subject->stream);
    if (outcome == STATUS_OK && self->peer)
        outcome = connect_peer(subject);
    if (outcome == STATUS_OK)
        outcome = check_room(subject, work);
    if (outcome == STATUS_OK) {
        describe(subject);
        watchdog_allow(work / COPY_SLOWEST_BYTES_PER_SECOND);
        outcome = prepare_pairs(subject, pairs);
    }
    return reattach(subject, outcome);
}

static status reset(trial *subject) {
    const gpu_copy *self = subject->state;
    status outcome = STATUS_OK;
    for (size_t i = 0; i < self->pair_count && outcome == STATUS_OK; i++) {
        const buffer_pair *each = &self->pairs[i];
        outcome = location_fill(each->target, pattern_poison(each->data), each->to, self->bytes);
    }
    return reattach(subject, outcome);
}

static status queue_pair(const gpu_copy *self, const buffer_pair *each) {
    device *gpu = each->queue->device;
    if (each->source.kind != LOCATION_DEVICE)
        return gpu->ops->upload(each->queue, each->to, each->from, self->bytes);
    if (each->target.kind != LOCATION_DEVICE)
        return gpu->ops->download(each->queue, each->to, each->from, self->bytes);
    if (!self->peer)
        return gpu->ops->copy(each->queue, each->to, each->from, self->bytes);
    status outcome = self->duplex ? attach(gpu) : STATUS_OK;
    if (outcome != STATUS_OK)
        return outcome;
    return cuda_peer_copy(each->queue, each->target.queue->device, each->to, each->from,
                          self->bytes);
}

/* The host waits after each copy, so the measured time includes the host's share of the work. */
static status run_blocking(trial *subject, int64_t iterations) {
    const gpu_copy *self = subject->state;
    const device_ops *ops = subject->device->ops;
    status outcome = STATUS_OK;
    for (int64_t i = 0; i < iterations && outcome == STATUS_OK; i++) {
        outcome = queue_pair(self, self->pairs);
        if (outcome == STATUS_OK)
            outcome = ops->wait(subject->stream);
    }
    return outcome;
}

/* In a duplex case, events make the reverse copies start after the timer starts, and make the timer
 * stop after both directions have finished. */
static status run_async(trial *subject, int64_t iterations) {
    const gpu_copy *self = subject->state;
    status outcome = self->duplex
                         ? cuda_stream_follow(self->second_stream, subject->stream, self->fork)
                         : STATUS_OK;
    for (int64_t i = 0; i < iterations && outcome == STATUS_OK; i++)
        for (size_t j = 0; j < self->pair_count && outcome == STATUS_OK; j++)
            outcome = queue_pair(self, &self->pairs[j]);
    if (outcome == STATUS_OK && self->duplex)
        outcome = cuda_stream_follow(subject->stream, self->second_stream, self->join);
    return outcome;
}

static status run(trial *subject, int64_t iterations) {
    gpu_copy *self = subject->state;
    self->last_iterations = iterations;
    /* The driver stages a pageable source on the host at once. Waiting here keeps that work from
     * beginning before the timer has started. */
    status outcome = self->source.kind == LOCATION_PAGEABLE
                         ? subject->device->ops->wait(subject->stream)
                         : STATUS_OK;
    if (outcome != STATUS_OK)
        return outcome;
    return self->blocking ? run_blocking(subject, iterations) : run_async(subject, iterations);
}

/* If the destination is wrong, the source is checked too: if that is also wrong, the link is not to
 * blame. */
static status verify_pair(const buffer_pair *each, size_t bytes) {
    const char *from = location_name(each->source), *to = location_name(each->target);
    status_keeper destination = {0};
    status_keep(&destination, location_check(each->target, each->data, each->to, bytes));
    if (destination.first != STATUS_WRONG)
        return status_kept(&destination);
    if (location_check(each->source, each->data, each->from, bytes) == STATUS_WRONG)
        return fail(STATUS_WRONG, "%s -> %s: %s; the source on %s is wrong too", from, to,
                    destination.text, from);
    return fail(STATUS_WRONG, "%s -> %s: %s", from, to, destination.text);
}

static status verify(trial *subject) {
    const gpu_copy *self = subject->state;
    status outcome = STATUS_OK;
    for (size_t i = 0; i < self->pair_count && outcome == STATUS_OK; i++) {
        const buffer_pair *each = &self->pairs[i];
        outcome = verify_pair(each, self->bytes);
        if (outcome == STATUS_WRONG && each->queue->device != subject->device)
            props_set(subject->result->details, KEY_CULPRIT,
                      json_pack("{s:s}", KEY_DEVICE, each->queue->device->id));
    }
    outcome = reattach(subject, outcome);
    if (outcome == STATUS_OK && !self->blocking)
        outcome = bounds_check_timer(subject, self->last_iterations);
    return outcome == STATUS_OK ? bounds_check_peak(subject->result) : outcome;
}

static status drain(stream *queue) {
    status outcome = attach(queue->device);
    return outcome == STATUS_OK ? queue->device->ops->wait(queue) : outcome;
}

static status close_second_stream(gpu_copy *self) {
    device *owner = self->second_stream->device;
    status_keeper keeper = {0};
    status_keep(&keeper, attach(owner));
    if (keeper.first != STATUS_OK)
        return keeper.first;
    if (self->join)
        status_keep(&keeper, CUDA_CALL(cuEventDestroy, self->join));
    status_keep(&keeper, owner->ops->close_stream(self->second_stream));
    return status_kept(&keeper);
}

static status teardown(trial *subject) {
    gpu_copy *self = subject->state;
    status_keeper keeper = {0};
    /* After an error, copies may still be using the buffers. */
    status_keep(&keeper, drain(subject->stream));
    if (self->second_stream)
        status_keep(&keeper, drain(self->second_stream));
    for (size_t i = self->pair_count; i-- > 0;) {
        status_keep(&keeper, location_release(self->pairs[i].target, self->pairs[i].to));
        status_keep(&keeper, location_release(self->pairs[i].source, self->pairs[i].from));
    }
    free(self->pairs);
    if (self->second_stream)
        status_keep(&keeper, close_second_stream(self));
    status_keep(&keeper, attach(subject->device));
    if (self->fork)
        status_keep(&keeper, CUDA_CALL(cuEventDestroy, self->fork));
    return status_kept(&keeper);
}

const benchmark cuda_copy_benchmark = {
    COPY_BENCHMARK_FIELDS,
    .state_bytes = sizeof(gpu_copy),
    .setup = setup,
    .reset = reset,
    .run = run,
    .verify = verify,
    .teardown = teardown,
};
