/* Copies to, from, within and between GPUs. One iteration copies each pair of buffers once. The
 * case's device queues the forward copies, and its events time both directions. */
#include "transfer/copy/cuda/gpu.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "thread/watchdog.h"
#include "transfer/bounds.h"
#include "transfer/copy/cuda/peer.h"
#include "transfer/copy/pair.h"
#include "transfer/lead_in.h"

#include <math.h>
#include <stdlib.h>

/* No more copies than this are queued at once to test the timer, or to keep a link busy. */
#define MOST_UNTIMED_COPIES 256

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
    bool checks_each;        /* see SETTING_CHECK_EVERY_COPY */
    void *spare;             /* see keep_link_busy */
    double pause_seconds;    /* spent on checking and poisoning since the latest sample */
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
            .bytes = self->bytes,
        };
        outcome = pair_open(next, subject);
    }
    return outcome;
}

static status setup(trial *subject) {
    gpu_copy *self = subject->state;
    const json_t *params = subject->spec->params;
    self->bytes = (size_t)props_int(params, KEY_SIZE_BYTES, 0);
    self->blocking = props_is(params, KEY_METHOD, "blocking");
    self->duplex = props_bool(params, KEY_DUPLEX);
    self->checks_each = props_bool(subject->spec->settings, SETTING_CHECK_EVERY_COPY);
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
    if (outcome == STATUS_OK && self->checks_each && self->target.kind != LOCATION_DEVICE &&
        subject->companions > 1)
        outcome = location_allocate(self->target, self->bytes, &self->spare);
    return reattach(subject, outcome);
}

static status poison_pairs(trial *subject, int64_t iterations) {
    const gpu_copy *self = subject->state;
    status outcome = STATUS_OK;
    for (size_t i = 0; i < self->pair_count && outcome == STATUS_OK; i++)
        outcome = pair_poison(&self->pairs[i], iterations);
    return reattach(subject, outcome);
}

static status verify_pairs(trial *subject, int64_t iterations) {
    const gpu_copy *self = subject->state;
    status outcome = STATUS_OK;
    for (size_t i = 0; i < self->pair_count && outcome == STATUS_OK; i++)
        outcome = pair_verify(&self->pairs[i], subject, iterations);
    return reattach(subject, outcome);
}

static status reset(trial *subject) {
    const gpu_copy *self = subject->state;
    return self->checks_each ? STATUS_OK : poison_pairs(subject, 1);
}

static status queue_pair(const gpu_copy *self, const buffer_pair *each, void *to) {
    device *gpu = each->queue->device;
    if (each->source.kind != LOCATION_DEVICE)
        return gpu->ops->upload(each->queue, to, each->from, self->bytes);
    if (each->target.kind != LOCATION_DEVICE)
        return gpu->ops->download(each->queue, to, each->from, self->bytes);
    if (!self->peer)
        return gpu->ops->copy(each->queue, to, each->from, self->bytes);
    status outcome = self->duplex ? attach(gpu) : STATUS_OK;
    if (outcome != STATUS_OK)
        return outcome;
    return cuda_peer_copy(each->queue, each->target.queue->device, to, each->from, self->bytes);
}

/* The host waits after each copy, so the measured time includes the host's share of the work. */
static status run_blocking(trial *subject, int64_t iterations) {
    const gpu_copy *self = subject->state;
    const device_ops *ops = subject->device->ops;
    status outcome = STATUS_OK;
    for (int64_t i = 0; i < iterations && outcome == STATUS_OK; i++) {
        outcome = queue_pair(self, self->pairs, pair_destination(self->pairs, i));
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
            outcome = queue_pair(self, &self->pairs[j], pair_destination(&self->pairs[j], i));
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

/* Returns how many copies last for `seconds`, if one takes `each`. */
static int64_t copies_lasting(double seconds, double each) {
    return (int64_t)fmin(ceil(seconds / each), MOST_UNTIMED_COPIES);
}

static status before_sample(trial *subject, int64_t iterations) {
    gpu_copy *self = subject->state;
    if (!self->checks_each)
        return STATUS_OK;
    double started = clock_now();
    status outcome = poison_pairs(subject, iterations);
    self->pause_seconds += clock_now() - started;
    return outcome == STATUS_OK ? lead_in_queue(subject->stream) : outcome;
}

/* Copies that run together are meant to compete for their links. The host takes longer to check and
 * poison a buffer than a GPU takes to fill it, so the GPUs would rarely copy at the same time. Each
 * therefore copies to a spare buffer for as long as the host's previous pause lasted. */
static status keep_link_busy(const gpu_copy *self, double seconds_each) {
    int64_t copies = self->spare ? copies_lasting(self->pause_seconds, seconds_each) : 0;
    status outcome = STATUS_OK;
    for (int64_t i = 0; i < copies && outcome == STATUS_OK; i++)
        outcome = queue_pair(self, self->pairs, self->spare);
    return outcome;
}

static status after_sample(trial *subject, int64_t iterations, double seconds) {
    gpu_copy *self = subject->state;
    if (!self->checks_each)
        return STATUS_OK;
    status outcome = keep_link_busy(self, seconds / (double)iterations);
    double started = clock_now();
    if (outcome == STATUS_OK)
        outcome = verify_pairs(subject, iterations);
    self->pause_seconds = clock_now() - started;
    return outcome;
}

/* A batch that is limited by its destinations may be too short to expose a timer that stops early.
 * The timer is then tested on a batch of the usual length. */
static status check_timer(trial *subject) {
    const gpu_copy *self = subject->state;
    return bounds_check_timer(
        subject, self->checks_each
                     ? copies_lasting(subject->sample_seconds, subject->result->seconds.median)
                     : self->last_iterations);
}

static status verify(trial *subject) {
    const gpu_copy *self = subject->state;
    status outcome = self->checks_each ? STATUS_OK : verify_pairs(subject, 1);
    if (self->checks_each)
        props_set_int(subject->result->details, KEY_OUTPUTS_CHECKED,
                      destinations_checked(self->pairs->each) * (int64_t)self->pair_count);
    if (outcome == STATUS_OK && !self->blocking)
        outcome = check_timer(subject);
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
    status_keep(&keeper, location_release(self->target, self->spare));
    for (size_t i = self->pair_count; i-- > 0;)
        status_keep(&keeper, pair_close(&self->pairs[i]));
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
    .before_sample = before_sample,
    .run = run,
    .after_sample = after_sample,
    .verify = verify,
    .teardown = teardown,
};
