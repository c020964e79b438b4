#include "transfer/remote/request.h"

#include "base/units.h"
#include "device/cpu/cpu.h"
#include "measure/axis.h"
#include "measure/measure.h"
#include "thread/watchdog.h"
#include "transfer/copy/copy.h"
#include "transfer/remote/client.h"
#include "transfer/remote/remote.h"
#include "transfer/remote/transport.h"

#include <stdlib.h>

/* The default block sizes that are larger than the buffer are replaced by one block of its size. */
static status fit_blocks(const remote_request *asked, const json_t *all, json_t *fitting) {
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *choice = json_array_get(all, i);
        int64_t bytes = props_int(choice, KEY_BYTES, 0),
                block = props_int(choice, OPTION_REMOTE_BLOCK_SIZE, 0);
        if (block > bytes && !asked->block_sizes_are_default)
            return fail(STATUS_USAGE, "--block-size %s is more than --bytes %s",
                        format_bytes((double)block).text, format_bytes((double)bytes).text);
        if (block > bytes)
            props_set_int(choice, OPTION_REMOTE_BLOCK_SIZE, bytes);
        if (block <= bytes || i == 0 || !json_equal(choice, json_array_get(all, i - 1)))
            list_add(fitting, json_incref(choice));
    }
    return STATUS_OK;
}

static status expand_choices(const remote_request *asked, json_t *choices) {
    static const char *const order[] = {KEY_MODE, KEY_OP, KEY_BYTES, OPTION_REMOTE_BLOCK_SIZE,
                                        NULL};
    json_t *all = NULL;
    status outcome = axes_expand_named(asked->axes, order, &all);
    if (outcome == STATUS_OK)
        outcome = fit_blocks(asked, all, choices);
    json_decref(all);
    return outcome;
}

static void plan_case(const measure_context *context, const remote_request *asked,
                      const json_t *choice, device *target, client *connection, plan *cases) {
    const char *mode = props_text(choice, KEY_MODE);
    const char *gpu = target->kind == DEVICE_CPU ? "gpu" : target->id;
    const char *local = remote_mode_has_local_gpu(mode) ? gpu : COPY_HOST;
    const char *remote = remote_mode_has_remote_gpu(mode) ? "remote:gpu" : "remote:host";
    bool write = props_is(choice, KEY_OP, "write");
    json_t *params =
        json_pack("{ssss ssss sn sOsO}", KEY_MODE, mode, KEY_OP, props_text(choice, KEY_OP),
                  KEY_SRC, write ? local : remote, KEY_DST, write ? remote : local, KEY_METHOD,
                  KEY_SIZE_BYTES, json_object_get(choice, KEY_BYTES), KEY_BLOCK_SIZE,
                  json_object_get(choice, OPTION_REMOTE_BLOCK_SIZE));
    bench_case *added = plan_add(cases, &remote_benchmark, target, params, context->settings);
    added->context = connection;
    added->origin = asked->modes_are_default ? CASE_DEFAULT : CASE_ASKED;
    json_decref(params);
}

/* A mode that starts at a device has a case for each GPU. With no GPU, it has one case on the CPU,
 * whose result says why it cannot run. */
static status measure(measure_context *context, const remote_request *asked, const json_t *choices,
                      client *connection) {
    props_set_bool(context->settings, SETTING_BUFFER_POOL, asked->buffer_pool);
    plan cases = {0};
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const json_t *choice = json_array_get(choices, i);
        size_t before = cases.count;
        bool needs_gpu = remote_mode_has_local_gpu(props_text(choice, KEY_MODE));
        for (size_t j = 0; needs_gpu && j < context->devices.count; j++)
            if (context->devices.items[j]->kind != DEVICE_CPU)
                plan_case(context, asked, choice, context->devices.items[j], connection, &cases);
        if (cases.count == before)
            plan_case(context, asked, choice, cpu_device(), connection, &cases);
    }
    status outcome = measure_plan(context, &cases);
    plan_clear(&cases);
    return outcome;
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

static status reach_server(const measure_context *context, client *connection) {
    status outcome = watchdog_call("the client", "connecting", connect_job, connection);
    if (outcome != STATUS_OK)
        return outcome;
    if (connection->must_wait)
        context->observer.notify("the server has another client; waiting for it to finish");
    return watchdog_call("the client", "waiting for its turn", await_turn_job, connection);
}

static status read_input(const remote_request *asked, client *connection, json_t *choices) {
    status outcome = address_parse(asked->server, false, &connection->server);
    if (outcome == STATUS_OK)
        outcome = token_load(asked->token_path, &connection->token);
    return outcome == STATUS_OK ? expand_choices(asked, choices) : outcome;
}

status remote_measure(measure_context *context, const remote_request *asked) {
    /* This is static because an abandoned worker may use it after this call has returned. */
    static client connection;
    json_t *choices = json_array();
    status outcome = read_input(asked, &connection, choices);
    if (outcome == STATUS_OK && !context->dry_run)
        outcome = watchdog_call("UCX", "loading", load_ucx, NULL);
    if (outcome == STATUS_OK)
        outcome = measure_select_devices(context);
    if (outcome == STATUS_OK && !context->dry_run)
        outcome = reach_server(context, &connection);
    if (outcome == STATUS_OK)
        outcome = measure(context, asked, choices, &connection);
    json_decref(choices);
    status_keeper keeper = {0};
    status_keep(&keeper, outcome);
    if (!watchdog_abandoned())
        client_close(&connection);
    return status_kept(&keeper);
}
