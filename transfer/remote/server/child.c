#include "transfer/remote/server/child.h"

#include "base/clock.h"
#include "record/keys.h"
#include "thread/backoff.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_SECONDS 2.0

status child_start(child *self, const target_limits *limits, bool loopback, const int *inherited,
                   size_t count) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(STATUS_FAILED, "socketpair: %s", strerror(errno));
    pid_t pid = fork();
    int error = errno;
    if (pid == 0) {
        close(ends[0]);
        for (size_t i = 0; i < count; i++)
            close(inherited[i]);
        target_run(channel_create(ends[1]), limits, loopback);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return fail(STATUS_FAILED, "cannot start a worker process: %s", strerror(error));
    }
    *self = (child){.pid = pid, .control = channel_create(ends[0])};
    return STATUS_OK;
}

status child_receive(child *self, message *received) {
    status outcome = channel_receive(self->control, CHANNEL_SERVER_TIMEOUT, received);
    if (outcome != STATUS_OK)
        return fail(outcome, "its worker process %s", error_text());
    if (received->kind == MESSAGE_DROP) {
        outcome = fail(STATUS_FAILED, "%s", props_text(received->body, KEY_REASON));
        message_clear(received);
    }
    return outcome;
}

/* Waits briefly for the process to end. It also reaps earlier children, which a hung driver may
 * have kept from exiting in time. */
static bool has_ended(pid_t pid) {
    for (double since = clock_now(); clock_now() - since < EXIT_SECONDS;
         backoff_pause(BACKOFF_USUAL, since))
        for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) != 0;)
            if (ended == pid || ended < 0)
                return true;
    return false;
}

void child_stop(child *self) {
    if (!self->control)
        return;
    channel_destroy(self->control);
    if (!has_ended(self->pid) && kill(self->pid, SIGKILL) == 0)
        has_ended(self->pid);
    *self = (child){0};
}
