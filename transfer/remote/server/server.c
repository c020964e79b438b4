#include "transfer/remote/server/server.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "record/keys.h"
#include "thread/watchdog.h"
#include "transfer/remote/protocol/address.h"
#include "transfer/remote/server/child.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CONNECTIONS 64 /* more wait in the kernel's backlog */
#define TICK_MILLISECONDS 100

typedef struct connection {
    channel *control;
    socket_ends ends;
    double arrived_at;
    bool admitted, said_goodbye;
} connection;

typedef struct server {
    const server_options *options;
    connection *connections[MAX_CONNECTIONS]; /* in order of arrival */
    size_t connection_count;
    connection *served; /* or NULL */
    child worker;
    bool finished;
    status_keeper outcome;
} server;

static bool is_busy(const server *self) {
    for (size_t i = 0; i < self->connection_count; i++)
        if (self->connections[i]->admitted)
            return true;
    return false;
}

static status check_token(const token *wanted, const json_t *hello) {
    size_t length = 0;
    unsigned char *shown = message_bytes(hello, FIELD_TOKEN, &length);
    bool accepted = wanted->length == 0 || token_matches(wanted, shown, length);
    free(shown);
    if (accepted)
        return STATUS_OK;
    return fail(STATUS_FAILED, "showed %s token (--token-file or GEMMBENCH_TOKEN)",
                length ? "a wrong" : "no");
}

static status admit(server *self, connection *client, const json_t *hello) {
    status outcome = check_token(&self->options->token, hello);
    if (outcome != STATUS_OK)
        return outcome;
    json_t *body = json_pack("{sb}", FIELD_BUSY, is_busy(self));
    outcome = channel_send(client->control, MESSAGE_ADMITTED, body);
    json_decref(body);
    client->admitted = outcome == STATUS_OK;
    return outcome;
}

static status handle_message(server *self, connection *client, const message *received) {
    message_kind kind = received->kind;
    if (kind == MESSAGE_HELLO && !client->admitted)
        return admit(self, client, received->body);
    if (kind == MESSAGE_BYE && client->admitted) {
        client->said_goodbye = true;
        return STATUS_OK;
    }
    bool is_request = kind == MESSAGE_PREPARE || kind == MESSAGE_POISON || kind == MESSAGE_CHECK ||
                      kind == MESSAGE_RELEASE;
    if (!is_request || client != self->served)
        return fail(STATUS_FAILED, "spoke out of turn");
    if (channel_send(self->worker.control, kind, received->body) != STATUS_OK)
        return fail(STATUS_FAILED, "asked more than the worker process could take");
    return STATUS_OK;
}

static status poll_client(server *self, connection *client) {
    message received = {0};
    status outcome = channel_receive(client->control, CHANNEL_CLIENT_TIMEOUT, &received);
    if (outcome == STATUS_OK && received.kind != MESSAGE_NONE)
        outcome = handle_message(self, client, &received);
    message_clear(&received);
    /* A client that has not authenticated must not keep its connection by sending heartbeats. */
    if (outcome == STATUS_OK && !client->admitted &&
        clock_now() - client->arrived_at > CHANNEL_CLIENT_TIMEOUT)
        outcome = fail(STATUS_FAILED, "did not say hello within %g s", CHANNEL_CLIENT_TIMEOUT);
    if (outcome == STATUS_OK && client->admitted && !client->said_goodbye)
        outcome = channel_heartbeat(client->control);
    return outcome == STATUS_OK ? outcome : fail(outcome, "the client %s", error_text());
}

static status start_worker(server *self, connection *client) {
    int inherited[MAX_CONNECTIONS + 1] = {self->options->listener};
    for (size_t i = 0; i < self->connection_count; i++)
        inherited[i + 1] = self->connections[i]->control->fd;
    self->options->log("%s: serving", client->ends.remote.text);
    self->served = client;
    return child_start(&self->worker, &self->options->limits, client->ends.loopback, inherited,
                       self->connection_count + 1);
}

static status poll_worker(server *self, connection *client) {
    message received = {0};
    status outcome = child_receive(&self->worker, &received);
    if (received.kind == MESSAGE_REFUSAL && !props_bool(received.body, FIELD_UNSUPPORTED))
        self->options->log("%s: %s", client->ends.remote.text,
                           props_text(received.body, KEY_REASON));
    if (received.kind != MESSAGE_NONE &&
        channel_send(client->control, received.kind, received.body) != STATUS_OK)
        outcome = fail(STATUS_FAILED, "the client %s", error_text());
    message_clear(&received);
    return outcome;
}

/* Closes a client's connection. `outcome` is the reason, or STATUS_OK if the client said
 * goodbye. */
static void disconnect(server *self, size_t index, status outcome) {
    connection *client = self->connections[index];
    char *reason = xstrdup(outcome == STATUS_OK ? "finished" : error_text());
    if (client == self->served && self->options->once) {
        self->finished = true;
        status_keep(&self->outcome, outcome);
    } else {
        self->options->log("%s: %s%s", client->ends.remote.text,
                           outcome == STATUS_OK ? "" : "dropped: ", reason);
    }
    if (outcome != STATUS_OK)
        channel_send_drop(client->control, reason);
    channel_destroy(client->control);
    if (client == self->served) {
        child_stop(&self->worker);
        self->served = NULL;
    }
    free(reason);
    free(client);
    self->connection_count--;
    memmove(self->connections + index, self->connections + index + 1,
            (self->connection_count - index) * sizeof *self->connections);
}

static void poll_all(server *self) {
    for (size_t i = 0; i < self->connection_count && !self->finished;) {
        connection *client = self->connections[i];
        status outcome = poll_client(self, client);
        bool stays = outcome == STATUS_OK && !client->said_goodbye;
        if (stays && client->admitted && !self->served)
            outcome = start_worker(self, client);
        else if (stays && client == self->served)
            outcome = poll_worker(self, client);
        if (stays && outcome == STATUS_OK)
            i++;
        else
            disconnect(self, i, outcome);
    }
}

static void accept_connections(server *self) {
    for (int fd; self->connection_count < MAX_CONNECTIONS &&
                 (fd = address_accept(self->options->listener)) >= 0;) {
        connection *client = xmalloc(sizeof *client);
        *client = (connection){
            .control = channel_create(fd), .ends = address_ends(fd), .arrived_at = clock_now()};
        self->connections[self->connection_count++] = client;
    }
}

static void wait_for_sockets(const server *self) {
    struct pollfd watched[MAX_CONNECTIONS + 2];
    nfds_t count = 0;
    if (self->connection_count < MAX_CONNECTIONS)
        watched[count++] = (struct pollfd){.fd = self->options->listener, .events = POLLIN};
    if (self->worker.control)
        watched[count++] = (struct pollfd){.fd = self->worker.control->fd, .events = POLLIN};
    for (size_t i = 0; i < self->connection_count; i++)
        watched[count++] =
            (struct pollfd){.fd = self->connections[i]->control->fd, .events = POLLIN};
    /* The result is ignored, since every socket is tried next anyway. */
    (void)poll(watched, count, TICK_MILLISECONDS);
}

status server_run(const server_options *options) {
    server self = {.options = options};
    while (!self.finished && watchdog_check() == STATUS_OK) {
        wait_for_sockets(&self);
        accept_connections(&self);
        poll_all(&self);
    }
    if (!self.finished)
        status_keep(&self.outcome, watchdog_check());
    while (self.connection_count > 0)
        disconnect(&self, 0, fail(STATUS_STOPPED, "it is shutting down"));
    return status_kept(&self.outcome);
}

status server_check(const server_options *options) {
    child probe = {0};
    message received = {0};
    status outcome = child_start(&probe, &options->limits, true, &options->listener, 1);
    while (outcome == STATUS_OK && received.kind == MESSAGE_NONE) {
        channel_pause(probe.control);
        outcome = watchdog_check();
        if (outcome == STATUS_OK)
            outcome = child_receive(&probe, &received);
    }
    message_clear(&received);
    child_stop(&probe);
    return outcome;
}
