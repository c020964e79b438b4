#include "transfer/remote/protocol/channel.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "record/keys.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SEND_SECONDS 0.5
#define PAUSE_MILLISECONDS 100

channel *channel_create(int fd) {
    channel *self = xmalloc(sizeof *self);
    self->fd = fd;
    self->received_at = self->sent_at = clock_now();
    self->buffered = 0;
    return self;
}

void channel_destroy(channel *self) {
    if (self)
        close(self->fd);
    free(self);
}

/* The result of poll is ignored, since the next call on the socket reports any error. */
static void wait_for(const channel *self, short events) {
    (void)poll(&(struct pollfd){.fd = self->fd, .events = events}, 1, PAUSE_MILLISECONDS);
}

static status fail_socket(int error) {
    if (error == 0 || error == EPIPE || error == ECONNRESET)
        return fail(STATUS_FAILED, "closed the connection");
    return fail(STATUS_FAILED, "cannot be reached: %s", strerror(error));
}

static status send_all(channel *self, const unsigned char *bytes, size_t count) {
    double until = clock_now() + SEND_SECONDS;
    while (count > 0) {
        ssize_t sent = send(self->fd, bytes, count, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent >= 0) {
            bytes += sent;
            count -= (size_t)sent;
        } else if (errno != EAGAIN && errno != EINTR) {
            return fail_socket(errno);
        } else if (clock_now() > until) {
            return fail(STATUS_FAILED, "does not read what it is sent");
        } else {
            wait_for(self, POLLOUT);
        }
    }
    return STATUS_OK;
}

status channel_send(channel *self, message_kind kind, const json_t *body) {
    size_t count = 0;
    unsigned char *bytes = message_encode(kind, body, &count);
    status outcome = send_all(self, bytes, count);
    free(bytes);
    self->sent_at = clock_now();
    return outcome;
}

status channel_heartbeat(channel *self) {
    return clock_now() - self->sent_at < CHANNEL_HEARTBEAT_SECONDS
               ? STATUS_OK
               : channel_send(self, MESSAGE_HEARTBEAT, NULL);
}

void channel_send_drop(channel *self, const char *reason) {
    json_t *body = json_object();
    props_set_text(body, KEY_REASON, reason);
    if (channel_send(self, MESSAGE_DROP, body) == STATUS_OK)
        shutdown(self->fd, SHUT_WR);
    json_decref(body);
}

static status take_buffered(channel *self, message *received) {
    for (;;) {
        size_t used = 0;
        status outcome = message_parse(self->bytes, self->buffered, received, &used);
        if (outcome != STATUS_OK || received->kind == MESSAGE_NONE)
            return outcome;
        self->received_at = clock_now();
        self->buffered -= used;
        memmove(self->bytes, self->bytes + used, self->buffered);
        if (received->kind != MESSAGE_HEARTBEAT)
            return STATUS_OK;
        message_clear(received);
    }
}

status channel_receive(channel *self, double timeout, message *received) {
    status outcome = take_buffered(self, received);
    if (outcome != STATUS_OK || received->kind != MESSAGE_NONE)
        return outcome;
    /* The buffer has room, since it holds less than one whole message. */
    ssize_t got = recv(self->fd, self->bytes + self->buffered, sizeof self->bytes - self->buffered,
                       MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        return fail_socket(got ? errno : 0);
    if (got > 0) {
        self->buffered += (size_t)got;
        outcome = take_buffered(self, received);
    }
    if (outcome == STATUS_OK && received->kind == MESSAGE_NONE &&
        clock_now() - self->received_at > timeout)
        return fail(STATUS_FAILED, "was silent for %g s", timeout);
    return outcome;
}

void channel_pause(const channel *self) {
    wait_for(self, POLLIN);
}
