#include "transfer/remote/remote.h"

#include "base/alloc.h"
#include "thread/watchdog.h"
#include "transfer/bounds.h"
#include "transfer/remote/client.h"
#include "transfer/remote/initiator.h"

/* Each sample ends with a round trip. Samples last this long so that, for a small buffer, many
 * iterations share the cost of that round trip. */
#define SAMPLE_SECONDS 0.02

typedef struct remote_state {
    json_t *offer; /* the server's offer; set while the server holds a buffer */
    side side;
    initiator initiator;
} remote_state;

bool remote_mode_has_local_gpu(const char *mode) {
    return mode[0] == 'd';
}

bool remote_mode_has_remote_gpu(const char *mode) {
    return mode[2] == 'd';
}

static side_config config_of(const bench_case *spec) {
    return (side_config){
        .write = props_is(spec->params, KEY_OP, "write"),
        .pool = props_bool(spec->settings, SETTING_BUFFER_POOL),
        .bytes = (size_t)props_int(spec->params, KEY_SIZE_BYTES, 0),
        .block = (size_t)props_int(spec->params, KEY_BLOCK_SIZE, 0),
        .seed = (uint64_t)props_int(spec->settings, SETTING_SEED, 1),
    };
}

static json_t *request_of(const side_config *config, bool remote_gpu) {
    json_t *request = json_object();
    props_set_bool(request, FIELD_WRITE, config->write);
    props_set_bool(request, FIELD_GPU, remote_gpu);
    props_set_bool(request, FIELD_POOL, config->pool);
    props_set_int(request, KEY_BYTES, (int64_t)config->bytes);
    props_set_int(request, FIELD_BLOCK, (int64_t)config->block);
    props_set_int(request, KEY_SEED, (int64_t)config->seed);
    return request;
}

static void describe_staging(const initiator *self, result *described) {
    static const char *const names[2][2] = {{"none", "remote"}, {"local", "both"}};
    bool local = self->local->pool, remote = self->remote_is_staged;
    props_set_text(described->params, KEY_STAGED, names[local][remote]);
    if (local || remote)
        result_label(described, "staged through a host pool%s",
                     self->local->config.pool ? "" : " (UCX cannot move GPU memory)");
}

static void describe(trial *self, const route *chosen) {
    const remote_state *state = self->state;
    const client *connection = self->spec->context;
    result *described = self->result;
    props_set_text(described->params, KEY_METHOD, chosen->transport);
    describe_staging(&state->initiator, described);
    if (*chosen->lanes)
        result_label(described, "over %s%s", chosen->lanes,
                     chosen->emulated ? ", served by the far CPU" : "");
    if (connection->ends.same_host)
        result_label(described, "within one node");
    if (connection->ends.same_host && self->device->kind == DEVICE_CPU &&
        state->side.config.bytes <= self->device->cache_bytes)
        bounds_label_cache(described, described->work, self->device->cache_bytes);
    json_t *server = json_deep_copy(connection->welcome);
    json_t *about = json_object_get(state->offer, FIELD_ABOUT);
    props_set(server, KEY_DEVICE, about ? json_deep_copy(about) : json_null());
    props_set(described->details, "server", server);
}

static status connect_side(trial *self, side_config config) {
    remote_state *state = self->state;
    const client *connection = self->spec->context;
    route chosen;
    status outcome =
        side_open(&state->side, config, self->stream, false, connection->ends.loopback);
    watchdog_step("connecting through UCX");
    if (outcome == STATUS_OK)
        outcome = state->side.transport->connect(state->side.transport, state->offer,
                                                 connection->ends.same_host, &chosen);
    if (outcome != STATUS_OK)
        return outcome;
    state->initiator = (initiator){.local = &state->side,
                                   .remote_is_staged = props_bool(state->offer, FIELD_STAGED)};
    describe(self, &chosen);
    return STATUS_OK;
}

static status remote_setup(trial *self) {
    remote_state *state = self->state;
    const char *mode = props_text(self->spec->params, KEY_MODE);
    side_config config = config_of(self->spec);
    self->host_clock = true;
    self->sample_seconds = SAMPLE_SECONDS;
    self->result->work = (double)config.bytes;
    xreplace(&self->result->engine, "ucx");
    if (remote_mode_has_local_gpu(mode) && self->device->kind == DEVICE_CPU)
        return fail(STATUS_UNSUPPORTED, "no GPU on this side");
    status outcome = ucx_probe(&self->result->library);
    if (outcome == STATUS_OK)
        outcome = client_ask(self->spec->context, MESSAGE_PREPARE,
                             request_of(&config, remote_mode_has_remote_gpu(mode)), &state->offer);
    return outcome == STATUS_OK ? connect_side(self, config) : outcome;
}

static status remote_reset(trial *self) {
    remote_state *state = self->state;
    return state->side.config.write ? client_ask(self->spec->context, MESSAGE_POISON, NULL, NULL)
                                    : side_poison(&state->side);
}

static status remote_run(trial *self, int64_t iterations) {
    return initiator_run(&((remote_state *)self->state)->initiator, (uint64_t)iterations);
}

static status remote_verify(trial *self) {
    remote_state *state = self->state;
    result_set_metric(self->result, "blocks", (double)side_block_count(&state->side.config), "");
    if (state->side.config.write)
        return client_ask(self->spec->context, MESSAGE_CHECK, NULL, NULL);
    status outcome = side_check(&state->side);
    return outcome == STATUS_WRONG ? fail(outcome, "read from the server: %s", error_text())
                                   : outcome;
}

/* The server's answer to MESSAGE_RELEASE also proves that it stayed alive throughout the case. */
static status remote_teardown(trial *self) {
    remote_state *state = self->state;
    status_keeper keeper = {0};
    status_keep(&keeper, side_close(&state->side));
    if (state->offer)
        status_keep(&keeper, client_ask(self->spec->context, MESSAGE_RELEASE, NULL, NULL));
    json_decref(state->offer);
    return status_kept(&keeper);
}

const benchmark remote_benchmark = {
    .name = BENCHMARK_REMOTE,
    .unit = UNIT_GBS,
    .work_counts = "bytes once",
    .sampling = {.warmup = 2, .min_iters = 5, .min_seconds = 0.5},
    .state_bytes = sizeof(remote_state),
    .setup = remote_setup,
    .reset = remote_reset,
    .run = remote_run,
    .verify = remote_verify,
    .teardown = remote_teardown,
};
