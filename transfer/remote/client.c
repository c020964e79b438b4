#include "transfer/remote/client.h"

#include "record/keys.h"
#include "thread/watchdog.h"

static status await_admission(channel *control, bool *must_wait) {
    message received = {0};
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && received.kind == MESSAGE_NONE) {
        channel_pause(control);
        outcome = channel_receive(control, CHANNEL_SERVER_TIMEOUT, &received);
    }
    if (received.kind == MESSAGE_DROP)
        outcome = fail(STATUS_FAILED, "refused: %s", props_text(received.body, KEY_REASON));
    else if (outcome == STATUS_OK && received.kind != MESSAGE_ADMITTED)
        outcome = fail(STATUS_FAILED, "spoke out of turn");
    *must_wait = props_bool(received.body, FIELD_BUSY);
    message_clear(&received);
    return outcome;
}

status client_connect(client *self) {
    int fd = -1;
    status outcome = address_connect(&self->server, &fd);
    if (outcome != STATUS_OK)
        return outcome;
    self->ends = address_ends(fd);
    channel *control = channel_create(fd);
    json_t *hello = json_object();
    message_set_bytes(hello, FIELD_TOKEN, self->token.bytes, self->token.length);
    watchdog_step("waiting for the server's answer");
    outcome = channel_send(control, MESSAGE_HELLO, hello);
    json_decref(hello);
    if (outcome == STATUS_OK)
        outcome = await_admission(control, &self->must_wait);
    if (outcome == STATUS_OK)
        return peer_start(control, "the server", CHANNEL_SERVER_TIMEOUT, &self->peer);
    channel_destroy(control);
    return fail(outcome, "the server at %s %s", address_format(&self->server).text, error_text());
}

static status refusal_status(const json_t *refusal) {
    if (props_bool(refusal, FIELD_WRONG))
        return STATUS_WRONG;
    return props_bool(refusal, FIELD_UNSUPPORTED) ? STATUS_UNSUPPORTED : STATUS_FAILED;
}

static status expect(client *self, message_kind kind, json_t **body) {
    message received = {0};
    status outcome = peer_receive(self->peer, &received);
    if (received.kind == MESSAGE_REFUSAL)
        outcome = fail(refusal_status(received.body), "the server: %s",
                       props_text(received.body, KEY_REASON));
    else if (outcome == STATUS_OK && received.kind != kind)
        outcome = fail(STATUS_FAILED, "the server spoke out of turn");
    if (outcome == STATUS_OK && body)
        *body = json_incref(received.body);
    message_clear(&received);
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
        channel *control = peer_stop(self->peer);
        /* Closing with an unread heartbeat would reset the connection, and MESSAGE_BYE might be
         * lost. So this reads briefly before it closes. */
        message received = {0};
        status outcome = channel_send(control, MESSAGE_BYE, NULL);
        for (int i = 0; outcome == STATUS_OK && i < 2; i++) {
            channel_pause(control);
            outcome = channel_receive(control, CHANNEL_SERVER_TIMEOUT, &received);
            message_clear(&received);
        }
        channel_destroy(control);
    }
    json_decref(self->welcome);
}
