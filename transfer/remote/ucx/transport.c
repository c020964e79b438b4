#include "transfer/remote/transport.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "thread/backoff.h"
#include "transfer/remote/protocol/message.h"
#include "transfer/remote/ucx/binding.h"

#include <stdio.h>
#include <stdlib.h>

#define CLOSE_SECONDS 2.0

typedef struct ucx_transport {
    transport base;
    ucp_context_h context;
    ucp_worker_h worker;
    ucp_mem_h region;
    void *memory;
    size_t bytes;

    ucp_ep_h endpoint;
    ucp_rkey_h key;
    uint64_t remote_address;
    ucs_status_t endpoint_error;
    void *requests[TRANSPORT_WINDOW]; /* a ring; NULL for an operation that ended at once */
    size_t started, ended;
} ucx_transport;

static const ucs_memory_type_t memory_types[] = {
    [VENDOR_CPU] = UCS_MEMORY_TYPE_HOST,
    [VENDOR_CUDA] = UCS_MEMORY_TYPE_CUDA,
};
REQUIRE_EVERY_VENDOR(memory_types);

static status transport_map(transport *base, void **memory, size_t bytes, vendor_id owner) {
    ucx_transport *self = (ucx_transport *)base;
    ucp_mem_map_params_t wanted = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_FLAGS | UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
        .address = *memory,
        .length = bytes,
        .flags = *memory ? 0 : UCP_MEM_MAP_ALLOCATE,
        .memory_type = memory_types[owner],
    };
    ucp_mem_h region = NULL;
    status outcome = UCX_CALL(ucp_mem_map, self->context, &wanted, &region);
    if (outcome != STATUS_OK)
        return outcome;
    self->region = region;
    ucp_mem_attr_t granted = {.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS, .address = *memory};
    if (!*memory)
        outcome = UCX_CALL(ucp_mem_query, region, &granted);
    *memory = self->memory = granted.address;
    self->bytes = bytes;
    return outcome;
}

static status transport_offer(transport *base, json_t *body) {
    ucx_transport *self = (ucx_transport *)base;
    ucp_address_t *worker = NULL;
    void *key = NULL;
    size_t bytes = 0;
    status outcome = UCX_CALL(ucp_worker_get_address, self->worker, &worker, &bytes);
    if (outcome != STATUS_OK)
        return outcome;
    message_set_bytes(body, FIELD_WORKER, worker, bytes);
    ucx.ucp_worker_release_address(self->worker, worker);
    outcome = UCX_CALL(ucp_rkey_pack, self->context, self->region, &key, &bytes);
    if (outcome != STATUS_OK)
        return outcome;
    message_set_bytes(body, FIELD_KEY, key, bytes);
    ucx.ucp_rkey_buffer_release(key);
    props_set_int(body, FIELD_ADDRESS, (int64_t)(uintptr_t)self->memory);
    return STATUS_OK;
}

static void note_failure(void *argument, ucp_ep_h endpoint, ucs_status_t code) {
    (void)endpoint;
    ((ucx_transport *)argument)->endpoint_error = code;
}

static status create_endpoint(ucx_transport *self, const json_t *offer, bool same_host) {
    size_t bytes = 0;
    unsigned char *worker = message_bytes(offer, FIELD_WORKER, &bytes);
    ucp_ep_params_t wanted = {
        .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                      (same_host ? 0 : UCP_EP_PARAM_FIELD_ERR_HANDLER),
        .address = (const ucp_address_t *)worker,
        .err_mode = same_host ? UCP_ERR_HANDLING_MODE_NONE : UCP_ERR_HANDLING_MODE_PEER,
        .err_handler = {note_failure, self},
    };
    ucp_ep_h endpoint = NULL;
    status outcome = UCX_CALL(ucp_ep_create, self->worker, &wanted, &endpoint);
    self->endpoint = outcome == STATUS_OK ? endpoint : NULL;
    free(worker);
    return outcome;
}

static status unpack_key(ucx_transport *self, const json_t *offer) {
    size_t bytes = 0;
    unsigned char *packed = message_bytes(offer, FIELD_KEY, &bytes);
    ucp_rkey_h key = NULL;
    status outcome = UCX_CALL(ucp_ep_rkey_unpack, self->endpoint, packed, &key);
    self->key = outcome == STATUS_OK ? key : NULL;
    self->remote_address = (uint64_t)props_int(offer, FIELD_ADDRESS, 0);
    free(packed);
    return outcome;
}

static route find_route(const ucx_transport *self) {
    char *info = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&info, &length);
    require_zero(!text, "open_memstream");
    ucx.ucp_ep_print_info(self->endpoint, text);
    require_zero(fclose(text), "fclose");
    void *mapped = NULL;
    route found =
        route_parse(info, ucx.ucp_rkey_ptr(self->key, self->remote_address, &mapped) == UCS_OK);
    free(info);
    return found;
}

static status transport_connect(transport *base, const json_t *offer, bool same_host,
                                route *chosen) {
    ucx_transport *self = (ucx_transport *)base;
    status outcome = create_endpoint(self, offer, same_host);
    if (outcome == STATUS_OK)
        outcome = unpack_key(self, offer);
    if (outcome == STATUS_OK)
        *chosen = find_route(self);
    return outcome;
}

static status track_request(ucx_transport *self, void *request, const char *call) {
    if (UCS_PTR_IS_ERR(request))
        return ucx_check(UCS_PTR_STATUS(request), call);
    self->requests[self->started++ % TRANSPORT_WINDOW] = request;
    return STATUS_OK;
}

static status transport_post(transport *base, bool write, void *local, uint64_t remote_offset,
                             size_t bytes) {
    ucx_transport *self = (ucx_transport *)base;
    ucp_request_param_t how = {0};
#if UCP_API_VERSION >= UCP_VERSION(1, 13)
    if ((uintptr_t)local - (uintptr_t)self->memory < self->bytes) {
        how.op_attr_mask = UCP_OP_ATTR_FIELD_MEMH;
        how.memh = self->region;
    }
#endif
    uint64_t remote = self->remote_address + remote_offset;
    if (write)
        return track_request(self,
                             ucx.ucp_put_nbx(self->endpoint, local, bytes, remote, self->key, &how),
                             "ucp_put_nbx");
    return track_request(self,
                         ucx.ucp_get_nbx(self->endpoint, local, bytes, remote, self->key, &how),
                         "ucp_get_nbx");
}

static status transport_flush(transport *base) {
    ucx_transport *self = (ucx_transport *)base;
    return track_request(self, ucx.ucp_ep_flush_nbx(self->endpoint, &(ucp_request_param_t){0}),
                         "ucp_ep_flush_nbx");
}

static status transport_reap(transport *base, size_t *in_flight) {
    ucx_transport *self = (ucx_transport *)base;
    for (; self->ended < self->started; self->ended++) {
        void *request = self->requests[self->ended % TRANSPORT_WINDOW];
        ucs_status_t code = request ? ucx.ucp_request_check_status(request) : UCS_OK;
        if (code == UCS_INPROGRESS)
            break;
        if (code != UCS_OK)
            return ucx_check(code, "a UCX transfer failed");
        if (request)
            ucx.ucp_request_free(request);
    }
    *in_flight = self->started - self->ended;
    return ucx_check(self->endpoint_error, "the UCX connection failed");
}

static bool transport_progress(transport *base) {
    return ucx.ucp_worker_progress(((ucx_transport *)base)->worker) > 0;
}

static status close_endpoint(ucx_transport *self) {
    void *request = ucx.ucp_ep_close_nbx(self->endpoint, &(ucp_request_param_t){0});
    if (!UCS_PTR_IS_PTR(request))
        return ucx_check(UCS_PTR_STATUS(request), "ucp_ep_close_nbx");
    ucs_status_t code;
    for (double since = clock_now();
         (code = ucx.ucp_request_check_status(request)) == UCS_INPROGRESS &&
         clock_now() - since < CLOSE_SECONDS;)
        if (!transport_progress(&self->base))
            backoff_pause(BACKOFF_USUAL, since);
    ucx.ucp_request_free(request);
    return ucx_check(code, "ucp_ep_close_nbx");
}

/* An endpoint with unfinished operations would never close, so it is left to be destroyed with its
 * worker. */
static status transport_close(transport *base) {
    ucx_transport *self = (ucx_transport *)base;
    status_keeper keeper = {0};
    bool idle = self->ended == self->started && self->endpoint_error == UCS_OK;
    for (; self->ended < self->started; self->ended++)
        if (self->requests[self->ended % TRANSPORT_WINDOW])
            ucx.ucp_request_free(self->requests[self->ended % TRANSPORT_WINDOW]);
    if (self->key)
        ucx.ucp_rkey_destroy(self->key);
    if (self->endpoint && idle)
        status_keep(&keeper, close_endpoint(self));
    if (self->worker)
        ucx.ucp_worker_destroy(self->worker);
    if (self->region)
        status_keep(&keeper, UCX_CALL(ucp_mem_unmap, self->context, self->region));
    ucx.ucp_cleanup(self->context);
    free(self);
    return status_kept(&keeper);
}

static status create_context(bool loopback, ucp_context_h *context) {
    ucp_config_t *config = NULL;
    status outcome = UCX_CALL(ucp_config_read, NULL, NULL, &config);
    if (outcome != STATUS_OK)
        return outcome;
    if (loopback)
        outcome = UCX_CALL(ucp_config_modify, config, "NET_DEVICES", "lo");
    ucp_params_t wanted = {.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_RMA};
    if (outcome == STATUS_OK)
        outcome =
            UCX_CALL(ucp_init_version, UCP_API_MAJOR, UCP_API_MINOR, &wanted, config, context);
    ucx.ucp_config_release(config);
    return outcome;
}

/* Before UCX 1.16, put and get may call memcpy on a GPU's memory, and crash. */
static bool moves_gpu_memory(void) {
    unsigned major = 0, minor = 0, release = 0;
    ucx.ucp_get_version(&major, &minor, &release);
    return major > 1 || minor >= 16;
}

static status create_worker(ucx_transport *self) {
    ucp_context_attr_t about = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
    ucp_worker_params_t wanted = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                  .thread_mode = UCS_THREAD_MODE_SINGLE};
    ucp_worker_h worker = NULL;
    status outcome = UCX_CALL(ucp_context_query, self->context, &about);
    if (outcome == STATUS_OK)
        outcome = UCX_CALL(ucp_worker_create, self->context, &wanted, &worker);
    self->worker = outcome == STATUS_OK ? worker : NULL;
    self->base.can_register[VENDOR_CPU] = true;
    for (vendor_id each = FIRST_GPU_VENDOR; each < VENDOR_COUNT; each++)
        self->base.can_register[each] =
            (about.memory_types & UCS_BIT(memory_types[each])) && moves_gpu_memory();
    return outcome;
}

status transport_open(bool loopback, transport **opened) {
    ucp_context_h context = NULL;
    status outcome = ucx_load();
    if (outcome == STATUS_OK)
        outcome = create_context(loopback, &context);
    if (outcome != STATUS_OK)
        return outcome;
    ucx_transport *self = xcalloc(1, sizeof *self);
    self->base = (transport){.map = transport_map,
                             .offer = transport_offer,
                             .connect = transport_connect,
                             .post = transport_post,
                             .flush = transport_flush,
                             .reap = transport_reap,
                             .progress = transport_progress,
                             .close = transport_close};
    self->context = context;
    status_keeper keeper = {0};
    status_keep(&keeper, create_worker(self));
    if (keeper.first == STATUS_OK)
        *opened = &self->base;
    else
        status_keep(&keeper, transport_close(&self->base));
    return status_kept(&keeper);
}
