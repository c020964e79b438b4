#include "transfer/remote/server/target.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"
#include "device/cpu/cpu.h"
#include "device/inventory.h"
#include "record/keys.h"
#include "thread/backoff.h"
#include "thread/topology.h"
#include "thread/watchdog.h"
#include "transfer/remote/protocol/peer.h"
#include "transfer/remote/side.h"

#include <math.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#define DRIVER_START_SECONDS 60.0

/* A client that has mapped the memory copies it with no help from the target, so the target soon
 * sleeps when it has nothing to do. */
static const backoff pace = {.spin_seconds = 5e-3, .longest_nap = 1e-4};

typedef struct target {
    const target_limits *limits;
    bool loopback;
    peer *server;
    device *gpu; /* or NULL */

    /* These belong to the current case. */
    stream *stream;
    side side;
    uint64_t staged; /* how many blocks have been staged */
} target;

static status welcome(target *self) {
    char *library = NULL;
    device_list devices = {0};
    status outcome = ucx_probe(&library);
    if (outcome == STATUS_OK)
        outcome = inventory_select(self->limits->device_names, &devices);
    for (size_t i = 0; outcome == STATUS_OK && !self->gpu && i < devices.count; i++)
        if (devices.items[i]->kind != DEVICE_CPU)
            self->gpu = devices.items[i];
    if (outcome == STATUS_OK) {
        struct utsname system;
        require_zero(uname(&system), "uname");
        outcome = peer_send(self->server, MESSAGE_WELCOME,
                            json_pack("{soso}", KEY_HOST, value_text(system.nodename), KEY_LIBRARY,
                                      value_text(library)));
    }
    free(devices.items);
    free(library);
    return outcome;
}

static status release(target *self) {
    status_keeper keeper = {0};
    status_keep(&keeper, side_close(&self->side));
    if (self->stream)
        status_keep(&keeper, self->stream->device->ops->close_stream(self->stream));
    self->stream = NULL;
    self->staged = 0;
    return status_kept(&keeper);
}

static status check_request(const target *self, const json_t *request) {
    int64_t bytes = props_int(request, KEY_BYTES, 0), block = props_int(request, FIELD_BLOCK, 0);
    if (bytes > self->limits->max_bytes)
        return fail(STATUS_FAILED, "%s is more than its cap of %s (serve --max-bytes)",
                    format_bytes((double)bytes).text,
                    format_bytes((double)self->limits->max_bytes).text);
    if (block == 0 || block > bytes)
        return fail(STATUS_FAILED, "the block is empty or larger than the buffer");
    if (props_bool(request, FIELD_GPU) && !self->gpu)
        return fail(STATUS_UNSUPPORTED, "it offers no GPU");
    if (props_bool(request, FIELD_GPU) && self->gpu->fault)
        return fail(STATUS_FAILED, "%s", self->gpu->fault);
    return STATUS_OK;
}

static status open_device(target *self, device *chosen) {
    int node = *chosen->pci ? topology_pci_node(chosen->pci) : -1;
    if (node >= 0)
        (void)topology_bind_node(node); /* if this is refused, it only runs slower */
    watchdog_allow(DRIVER_START_SECONDS);
    status outcome = chosen->ops->attach(chosen);
    watchdog_allow(0);
    return outcome == STATUS_OK ? chosen->ops->open_stream(chosen, &self->stream) : outcome;
}

static status prepare(target *self, const json_t *request, json_t *offer) {
    side_config config = {
        .write = props_bool(request, FIELD_WRITE),
        .pool = props_bool(request, FIELD_POOL),
        .bytes = (size_t)props_int(request, KEY_BYTES, 0),
        .block = (size_t)props_int(request, FIELD_BLOCK, 0),
        .seed = (uint64_t)props_int(request, KEY_SEED, 0),
    };
    status outcome = release(self);
    if (outcome == STATUS_OK)
        outcome = check_request(self, request);
    if (outcome == STATUS_OK)
        outcome = open_device(self, props_bool(request, FIELD_GPU) ? self->gpu : cpu_device());
    if (outcome == STATUS_OK)
        outcome = side_open(&self->side, config, self->stream, true, self->loopback);
    if (outcome == STATUS_OK)
        outcome = self->side.transport->offer(self->side.transport, offer);
    if (outcome != STATUS_OK) {
        status_keeper keeper = {0};
        status_keep(&keeper, outcome);
        status_keep(&keeper, release(self));
        return status_kept(&keeper);
    }
    props_set_bool(offer, FIELD_STAGED, self->side.pool);
    props_set_text(offer, KEY_DEVICE, self->stream->device->id);
    props_set(offer, FIELD_ABOUT, device_describe(self->stream->device));
    return STATUS_OK;
}

static status handle_request(target *self, const message *request, json_t *answer) {
    if (request->kind == MESSAGE_PREPARE)
        return prepare(self, request->body, answer);
    if (request->kind == MESSAGE_RELEASE)
        return release(self);
    if (!self->side.transport || !self->side.config.write)
        return fail(STATUS_FAILED, "no buffer is open for writing");
    return request->kind == MESSAGE_POISON ? side_poison(&self->side) : side_check(&self->side);
}

static status answer_request(target *self) {
    message request = {0};
    status outcome = peer_receive(self->server, &request);
    if (outcome != STATUS_OK)
        return outcome;
    watchdog_step("answering a request");
    json_t *answer = json_object();
    message_kind kind = request.kind == MESSAGE_PREPARE ? MESSAGE_OFFER : MESSAGE_DONE;
    outcome = handle_request(self, &request, answer);
    message_clear(&request);
    if (outcome != STATUS_OK) {
        kind = MESSAGE_REFUSAL;
        require_zero(json_object_clear(answer), "json_object_clear");
        props_set_text(answer, KEY_REASON, error_text());
        props_set_bool(answer, FIELD_WRONG, outcome == STATUS_WRONG);
        props_set_bool(answer, FIELD_UNSUPPORTED, outcome == STATUS_UNSUPPORTED);
    }
    return peer_send(self->server, kind, answer);
}

static status stage_if_requested(target *self, bool *worked) {
    side_signals *signals = (side_signals *)self->side.pool;
    size_t slot = self->staged % side_slot_count(&self->side.config);
    unsigned char tag = side_block_tag(&self->side.config, self->staged);
    if (!signals || signals->requested[slot] != tag)
        return STATUS_OK;
    *worked = true;
    status outcome = side_stage(&self->side, self->staged++);
    if (outcome == STATUS_OK)
        signals->completed[slot] = tag;
    return outcome;
}

static status work_until_request(target *self) {
    watchdog_step("moving data");
    status outcome = STATUS_OK;
    for (double worked_at = clock_now(); outcome == STATUS_OK && !peer_has_message(self->server);) {
        bool worked = self->side.transport->progress(self->side.transport);
        outcome = stage_if_requested(self, &worked);
        if (worked)
            worked_at = clock_now();
        else
            backoff_pause(pace, worked_at);
        watchdog_beat();
        if (outcome == STATUS_OK)
            outcome = watchdog_check();
    }
    return outcome;
}

static status serve(void *argument) {
    target *self = argument;
    watchdog_allow(DRIVER_START_SECONDS);
    status outcome = welcome(self);
    watchdog_allow(0);
    while (outcome == STATUS_OK) {
        outcome = self->side.transport ? work_until_request(self) : STATUS_OK;
        if (outcome == STATUS_OK)
            outcome = answer_request(self);
    }
    status_keeper keeper = {0};
    status_keep(&keeper, outcome);
    status_keep(&keeper, release(self));
    return status_kept(&keeper);
}

void target_run(channel *control, const target_limits *limits, bool loopback) {
    target self = {.limits = limits, .loopback = loopback};
    if (peer_start(control, "the server", INFINITY, &self.server) != STATUS_OK)
        exit(EXIT_FAILURE);
    /* `serve` ends only with an error. The usual one is that the server closed the channel. */
    if (watchdog_call("its worker", "starting", serve, &self) != STATUS_OK)
        (void)!peer_send(self.server, MESSAGE_DROP,
                         json_pack("{so}", KEY_REASON, value_text(error_text())));
    if (watchdog_abandoned()) {
        peer_abandon(self.server);
        _exit(EXIT_FAILURE);
    }
    channel_destroy(peer_stop(self.server));
    exit(EXIT_SUCCESS);
}
