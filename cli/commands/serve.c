#include "cli/command.h"
#include "cli/output/atomic_file.h"
#include "cli/output/message.h"
#include "transfer/remote/protocol/address.h"
#include "transfer/remote/server/server.h"

#include <unistd.h>

static const axis own_options[] = {
    {"listen", 0, AXIS_TEXT, .fallback = "127.0.0.1:17470", .value = "HOST:PORT",
     .help = "port 0 picks one; outside loopback, a token is needed"},
    {"once", 0, AXIS_FLAG, .help = "end after one client"},
    {"token-file", 0, AXIS_TEXT, .value = "FILE",
     .help = "the secret that clients must show (default: GEMMBENCH_TOKEN)"},
    {"max-bytes", 0, AXIS_BYTES, .fallback = "4GiB", .value = "SIZE",
     .help = "the largest buffer that a client may ask for"},
    {"device", 'b', AXIS_TEXT, .many = true, .value = "DEVICE",
     .help = "the GPU to offer beside host memory, or cpu for none (default: the first)"},
    {"deadline", 0, AXIS_DURATION, .value = "DURATION", .help = "end by then"},
    {"hang-timeout", 0, AXIS_DURATION, .fallback = "15s", .value = "DURATION",
     .help = "drop the client if a call to UCX or the GPU takes this long"},
    {0},
};

static bool always(void) {
    return true;
}

static status listen_as_told(const options *given, server_options *server) {
    address place;
    if (address_parse(options_text(given, "listen"), true, &place) != STATUS_OK)
        return fail(STATUS_USAGE, "--listen %s", error_text());
    status outcome = token_load(options_text(given, "token-file"), &server->token);
    return outcome == STATUS_OK
               ? address_listen(&place, server->token.length > 0, &server->listener)
               : outcome;
}

static status announce(int listener) {
    printf("listening on %s\n", address_ends(listener).local.text);
    return stream_finish(stdout, "standard output");
}

static status run_serve(session *self) {
    const options *given = self->options;
    server_options server = {.once = options_given(given, "once"), .log = say};
    status outcome = listen_as_told(given, &server);
    if (outcome != STATUS_OK)
        return outcome;
    json_t *names = shared_device_names(given);
    server.limits = (target_limits){names, options_int(given, "max-bytes")};
    outcome = server_check(&server);
    if (outcome == STATUS_OK)
        outcome = announce(server.listener);
    if (outcome == STATUS_OK)
        outcome = server_run(&server);
    json_decref(names);
    close(server.listener);
    return outcome;
}

const command serve_command = {
    .name = "serve",
    .order = 74,
    .summary = "offer memory to `gemmbench remote`",
    .description = "Serves one client after another, and prints its address once it is ready. The "
                   "token guards\n"
                   "the handshake only: UCX's own traffic is neither authenticated nor encrypted.",
    .examples = "gemmbench serve --listen 127.0.0.1:0 --once\n"
                "gemmbench serve --listen '[::]:17470' --token-file token -b cuda:3",
    .tables = (const axis *const[]){own_options, NULL},
    .is_silent = always,
    .run = run_serve,
};
