#include "transfer/remote/remote.h"
#include "base/alloc.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/options/combinations.h"
#include "device/cpu/cpu.h"
#include "thread/watchdog.h"
#include "transfer/copy/copy.h"
#include "transfer/remote/client.h"
#include "transfer/remote/transport.h"

#include <stdlib.h>

#define MODES "h2h,h2d,d2h,d2d"

static const axis own_options[] = {
    {"mode", 0, AXIS_CHOICE, .many = true, .choices = MODES, .fallback = MODES, .value = "MODE",
     .help = "host or device memory here, to host or device memory there"},
    {"op", 0, AXIS_CHOICE, .many = true, .choices = "read,write", .fallback = "read,write",
     .value = "OP", .help = "from the server's memory, or to it"},
    {"bytes", 0, AXIS_BYTES, .many = true, .fallback = "128MiB", .value = "SIZE",
     .help = "moved in one iteration"},
    {"block-size", 0, AXIS_BYTES, .many = true, .fallback = "256KiB:8MiB:x2", .value = "SIZE",
     .help = "of one operation"},
    {"buffer-pool", 0, AXIS_FLAG, .help = "stage through a small registered pool on each side"},
    {"token-file", 0, AXIS_TEXT, .value = "FILE",
     .help = "the server's secret (default: GEMMBENCH_TOKEN)"},
    {"device", 'b', AXIS_TEXT, .many = true, .value = "LIST",
     .help = "the GPUs on this side, or cpu for none (default: each in turn)"},
    {0},
};

/* Default block sizes above --bytes give way to one block of that size. */
static status fit_blocks(const options *given, const json_t *all, json_t *fitting) {
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *choice = json_array_get(all, i);
        int64_t bytes = props_int(choice, KEY_BYTES, 0), block = props_int(choice, "block-size", 0);
        if (block > bytes && options_given(given, "block-size"))
            return fail(STATUS_USAGE, "--block-size %s is more than --bytes %s",
                        format_bytes((double)block).text, format_bytes((double)bytes).text);
        if (block > bytes)
            props_set_int(choice, "block-size", bytes);
        if (block <= bytes || i == 0 || !json_equal(choice, json_array_get(all, i - 1)))
            list_add(fitting, json_incref(choice));
    }
    return STATUS_OK;
}

static status expand_choices(const options *given, json_t *choices) {
    json_t *all = NULL;
    status outcome = options_combinations(given, own_options, &all);
    if (outcome == STATUS_OK)
        outcome = fit_blocks(given, all, choices);
    json_decref(all);
    return outcome;
}

static void plan_case(session *self, const json_t *choice, device *target, client *connection,
                      plan *cases) {
    const char *mode = props_text(choice, KEY_MODE);
    const char *near = mode[0] == 'h' ? COPY_HOST : target->kind == DEVICE_CPU ? "gpu" : target->id;
    const char *far = mode[2] == 'h' ? "remote:host" : "remote:gpu";
    bool write = props_is(choice, KEY_OP, "write");
    json_t *params = json_pack(
        "{ssss ssss sn sOsO}", KEY_MODE, mode, KEY_OP, props_text(choice, KEY_OP), KEY_SRC,
        write ? near : far, KEY_DST, write ? far : near, KEY_METHOD, KEY_SIZE_BYTES,
        json_object_get(choice, KEY_BYTES), KEY_BLOCK_SIZE, json_object_get(choice, "block-size"));
    bench_case *added =
        plan_add(cases, &remote_benchmark, target, params, self->measuring.settings);
    added->context = connection;
    added->origin = options_given(self->options, "mode") ? CASE_ASKED : CASE_DEFAULT;
    json_decref(params);
}

/* A mode that starts at a device has a case for each GPU. Without one, the CPU stands in to say so.
 */
static status measure(session *self, const json_t *choices, client *connection) {
    props_set_bool(self->measuring.settings, SETTING_BUFFER_POOL,
                   options_given(self->options, "buffer-pool"));
    plan cases = {0};
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const json_t *choice = json_array_get(choices, i);
        size_t before = cases.count;
        for (size_t j = 0;
             props_text(choice, KEY_MODE)[0] == 'd' && j < self->measuring.devices.count; j++)
            if (self->measuring.devices.items[j]->kind != DEVICE_CPU)
                plan_case(self, choice, self->measuring.devices.items[j], connection, &cases);
        if (cases.count == before)
            plan_case(self, choice, cpu_device(), connection, &cases);
    }
    return session_measure(self, &cases);
}

static status load_ucx(void *unused) {
    (void)unused;
    char *description = NULL;
    status outcome = ucx_probe(&description);
    free(description);
    return outcome;
}

static status connect_job(void *connection) {
    return client_connect(connection);
}

static status await_turn_job(void *connection) {
    return client_await_turn(connection);
}

static status reach_server(client *connection) {
    status outcome = watchdog_call("the client", "connecting", connect_job, connection);
    if (outcome != STATUS_OK)
        return outcome;
    if (connection->must_wait)
        say("the server has another client; waiting for it to finish");
    return watchdog_call("the client", "waiting for its turn", await_turn_job, connection);
}

static status read_input(const options *given, client *connection, json_t *choices) {
    if (json_array_size(given->operands) > 1)
        return fail(STATUS_USAGE, "remote takes one HOST:PORT");
    status outcome = address_parse(json_string_value(json_array_get(given->operands, 0)), false,
                                   &connection->server);
    if (outcome == STATUS_OK)
        outcome = token_load(options_text(given, "token-file"), &connection->token);
    return outcome == STATUS_OK ? expand_choices(given, choices) : outcome;
}

static status run_remote(session *self) {
    static client connection; /* a thread that was left behind may outlive this call */
    json_t *choices = json_array();
    status outcome = read_input(self->options, &connection, choices);
    if (outcome == STATUS_OK && !self->dry_run)
        outcome = watchdog_call("UCX", "loading", load_ucx, NULL);
    if (outcome == STATUS_OK)
        outcome = measure_select_devices(&self->measuring);
    if (outcome == STATUS_OK && !self->dry_run)
        outcome = reach_server(&connection);
    if (outcome == STATUS_OK)
        outcome = measure(self, choices, &connection);
    json_decref(choices);
    status_keeper keeper = {0};
    status_keep(&keeper, outcome);
    if (!watchdog_abandoned())
        client_close(&connection);
    return status_kept(&keeper);
}

const command remote_command = {
    .name = "remote",
    .order = 76,
    .summary = "one-sided reads and writes of another machine's memory",
    .operands = "HOST:PORT",
    .description = "Moves a buffer in blocks to and from `gemmbench serve`, through UCX, which "
                   "picks RDMA, shared\n"
                   "memory or TCP. A write is timed until it is complete at the far side.",
    .examples = "gemmbench remote 127.0.0.1:17470\n"
                "gemmbench remote node7:17470 --token-file token --mode d2d --op write\n"
                "UCX_TLS=tcp gemmbench remote '[::1]:17470' --mode h2h --buffer-pool",
    .tables =
        (const axis *const[]){own_options, sampling_options, run_options, output_options, NULL},
    .benchmark = &remote_benchmark,
    .measures = true,
    .run = run_remote,
};
