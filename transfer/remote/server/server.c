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

#define MOST_GUESTS 64 /* more wait in the kernel's backlog */
#define TICK_MILLISECONDS 100

typedef struct guest {
    wire *line;
    socket_ends ends;
    double arrived_at;
    bool admitted, said_goodbye;
} guest;

typedef struct server {
    const server_options *options;
    guest *guests[MOST_GUESTS]; /* in order of arrival */
    size_t guest_count;
    guest *served; /* or NULL */
    child worker;
    bool finished;
    status_keeper outcome;
} server;

static bool is_busy(const server *self) {
    for (size_t i = 0; i < self->guest_count; i++)
        if (self->guests[i]->admitted)
            return true;
    return false;
}

static status check_token(const token *wanted, const json_t *hello) {
    size_t length = 0;
    unsigned char *shown = message_bytes(hello, "token", &length);
    bool accepted = wanted->length == 0 || token_matches(wanted, shown, length);
    free(shown);
    if (accepted)
        return STATUS_OK;
    return fail(STATUS_FAILED, "showed %s token (--token-file or GEMMBENCH_TOKEN)",
                length ? "a wrong" : "no");
}

static status admit(server *self, guest *client, const json_t *hello) {
    status outcome = check_token(&self->options->token, hello);
    if (outcome != STATUS_OK)
        return outcome;
    json_t *body = json_pack("{sb}", "busy", is_busy(self));
    outcome = wire_send(client->line, MESSAGE_ADMITTED, body);
    json_decref(body);
    client->admitted = outcome == STATUS_OK;
    return outcome;
}

static status hear(server *self, guest *client, const message *said) {
    message_kind kind = said->kind;
    if (kind == MESSAGE_HELLO && !client->admitted)
        return admit(self, client, said->body);
    if (kind == MESSAGE_BYE && client->admitted) {
        client->said_goodbye = true;
        return STATUS_OK;
    }
    bool is_request = kind == MESSAGE_PREPARE || kind == MESSAGE_POISON || kind == MESSAGE_CHECK ||
                      kind == MESSAGE_RELEASE;
    if (!is_request || client != self->served)
        return fail(STATUS_FAILED, "spoke out of turn");
    if (wire_send(self->worker.line, kind, said->body) != STATUS_OK)
        return fail(STATUS_FAILED, "asked more than the worker process could take");
    return STATUS_OK;
}

static status attend_guest(server *self, guest *client) {
    message said = {0};
    status outcome = wire_receive(client->line, WIRE_CLIENT_SILENCE, &said);
    if (outcome == STATUS_OK && said.kind != MESSAGE_NONE)
        outcome = hear(self, client, &said);
    message_clear(&said);
    /* Beats alone must not keep a stranger's place. */
    if (outcome == STATUS_OK && !client->admitted &&
        clock_now() - client->arrived_at > WIRE_CLIENT_SILENCE)
        outcome = fail(STATUS_FAILED, "did not say hello within %g s", WIRE_CLIENT_SILENCE);
    if (outcome == STATUS_OK && client->admitted && !client->said_goodbye)
        outcome = wire_beat(client->line);
    return outcome == STATUS_OK ? outcome : fail(outcome, "the client %s", error_text());
}

static status start_worker(server *self, guest *client) {
    int unwanted[MOST_GUESTS + 1] = {self->options->listener};
    for (size_t i = 0; i < self->guest_count; i++)
        unwanted[i + 1] = self->guests[i]->line->fd;
    self->options->log("%s: serving", client->ends.far.text);
    self->served = client;
    return child_start(&self->worker, &self->options->limits, client->ends.loopback, unwanted,
                       self->guest_count + 1);
}

static status attend_worker(server *self, guest *client) {
    message said = {0};
    status outcome = child_receive(&self->worker, &said);
    if (said.kind == MESSAGE_REFUSAL && !props_bool(said.body, "unsupported"))
        self->options->log("%s: %s", client->ends.far.text, props_text(said.body, KEY_REASON));
    if (said.kind != MESSAGE_NONE && wire_send(client->line, said.kind, said.body) != STATUS_OK)
        outcome = fail(STATUS_FAILED, "the client %s", error_text());
    message_clear(&said);
    return outcome;
}

/* `outcome` is why, unless the guest said goodbye. */
static void dismiss(server *self, size_t index, status outcome) {
    guest *client = self->guests[index];
    char *reason = xstrdup(outcome == STATUS_OK ? "finished" : error_text());
    if (client == self->served && self->options->once) {
        self->finished = true;
        status_keep(&self->outcome, outcome);
    } else {
        self->options->log("%s: %s%s", client->ends.far.text,
                           outcome == STATUS_OK ? "" : "dropped: ", reason);
    }
    if (outcome != STATUS_OK)
        wire_send_drop(client->line, reason);
    wire_destroy(client->line);
    if (client == self->served) {
        child_stop(&self->worker);
        self->served = NULL;
    }
    free(reason);
    free(client);
    self->guest_count--;
    memmove(self->guests + index, self->guests + index + 1,
            (self->guest_count - index) * sizeof *self->guests);
}

static void attend_all(server *self) {
    for (size_t i = 0; i < self->guest_count && !self->finished;) {
        guest *client = self->guests[i];
        status outcome = attend_guest(self, client);
        bool stays = outcome == STATUS_OK && !client->said_goodbye;
        if (stays && client->admitted && !self->served)
            outcome = start_worker(self, client);
        else if (stays && client == self->served)
            outcome = attend_worker(self, client);
        if (stays && outcome == STATUS_OK)
            i++;
        else
            dismiss(self, i, outcome);
    }
}

static void accept_guests(server *self) {
    for (int fd;
         self->guest_count < MOST_GUESTS && (fd = address_accept(self->options->listener)) >= 0;) {
        guest *client = xmalloc(sizeof *client);
        *client =
            (guest){.line = wire_create(fd), .ends = address_ends(fd), .arrived_at = clock_now()};
        self->guests[self->guest_count++] = client;
    }
}

static void wait_for_news(const server *self) {
    struct pollfd watched[MOST_GUESTS + 2];
    nfds_t count = 0;
    if (self->guest_count < MOST_GUESTS)
        watched[count++] = (struct pollfd){.fd = self->options->listener, .events = POLLIN};
    if (self->worker.line)
        watched[count++] = (struct pollfd){.fd = self->worker.line->fd, .events = POLLIN};
    for (size_t i = 0; i < self->guest_count; i++)
        watched[count++] = (struct pollfd){.fd = self->guests[i]->line->fd, .events = POLLIN};
    (void)poll(watched, count,
               TICK_MILLISECONDS); /* every socket is tried next, whatever it says */
}

status server_run(const server_options *options) {
    server self = {.options = options};
    while (!self.finished && watchdog_check() == STATUS_OK) {
        wait_for_news(&self);
        accept_guests(&self);
        attend_all(&self);
    }
    if (!self.finished)
        status_keep(&self.outcome, watchdog_check());
    while (self.guest_count > 0)
        dismiss(&self, 0, fail(STATUS_STOPPED, "it is shutting down"));
    return status_kept(&self.outcome);
}

status server_check(const server_options *options) {
    child probe = {0};
    message said = {0};
    status outcome = child_start(&probe, &options->limits, true, &options->listener, 1);
    while (outcome == STATUS_OK && said.kind == MESSAGE_NONE) {
        wire_pause(probe.line);
        outcome = watchdog_check();
        if (outcome == STATUS_OK)
            outcome = child_receive(&probe, &said);
    }
    message_clear(&said);
    child_stop(&probe);
    return outcome;
}
