#include "transfer/remote/client.h"

#include "record/keys.h"
#include "thread/watchdog.h"

static status await_admission(wire *line, bool *must_wait) {
    message said = {0};
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && said.kind == MESSAGE_NONE) {
        wire_pause(line);
        outcome = wire_receive(line, WIRE_SERVER_SILENCE, &said);
    }
    if (said.kind == MESSAGE_DROP)
        outcome = fail(STATUS_FAILED, "refused: %s", props_text(said.body, KEY_REASON));
    else if (outcome == STATUS_OK && said.kind != MESSAGE_ADMITTED)
        outcome = fail(STATUS_FAILED, "spoke out of turn");
    *must_wait = props_bool(said.body, "busy");
    message_clear(&said);
    return outcome;
}

status client_connect(client *self) {
    int fd = -1;
    status outcome = address_connect(&self->server, &fd);
    if (outcome != STATUS_OK)
        return outcome;
    self->ends = address_ends(fd);
    wire *line = wire_create(fd);
    json_t *hello = json_object();
    message_set_bytes(hello, "token", self->token.bytes, self->token.length);
    watchdog_step("waiting for the server's answer");
    outcome = wire_send(line, MESSAGE_HELLO, hello);
    json_decref(hello);
    if (outcome == STATUS_OK)
        outcome = await_admission(line, &self->must_wait);
    if (outcome == STATUS_OK)
        return peer_start(line, "the server", WIRE_SERVER_SILENCE, &self->peer);
    wire_destroy(line);
    return fail(outcome, "the server at %s %s", address_format(&self->server).text, error_text());
}

static status refusal_status(const json_t *refusal) {
    if (props_bool(refusal, "wrong"))
        return STATUS_WRONG;
    return props_bool(refusal, "unsupported") ? STATUS_UNSUPPORTED : STATUS_FAILED;
}

static status expect(client *self, message_kind kind, json_t **body) {
    message said = {0};
    status outcome = peer_receive(self->peer, &said);
    if (said.kind == MESSAGE_REFUSAL)
        outcome =
            fail(refusal_status(said.body), "the server: %s", props_text(said.body, KEY_REASON));
    else if (outcome == STATUS_OK && said.kind != kind)
        outcome = fail(STATUS_FAILED, "the server spoke out of turn");
    if (outcome == STATUS_OK && body)
        *body = json_incref(said.body);
    message_clear(&said);
    return outcome;
}

status client_await_turn(client *self) {
    return expect(self, MESSAGE_WELCOME, &self->welcome);
}

status client_ask(client *self, message_kind request, json_t *body, json_t **answer) {
    status outcome = peer_send(self->peer, request, body);
    if (outcome != STATUS_OK)
        return outcome;
    return expect(self, request == MESSAGE_PREPARE ? MESSAGE_OFFER : MESSAGE_DONE, answer);
}

void client_close(client *self) {
    if (self->peer) {
        wire *line = peer_stop(self->peer);
        /* Closing with a beat unread would reset the connection, and the goodbye might be lost. */
        message said = {0};
        status outcome = wire_send(line, MESSAGE_BYE, NULL);
        for (int i = 0; outcome == STATUS_OK && i < 2; i++) {
            wire_pause(line);
            outcome = wire_receive(line, WIRE_SERVER_SILENCE, &said);
            message_clear(&said);
        }
        wire_destroy(line);
    }
    json_decref(self->welcome);
}
