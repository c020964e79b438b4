#include "transfer/remote/protocol/address.h"

#include "base/units.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CONNECT_SECONDS 10.0
#define LOOPBACK_NETWORK 127

status address_parse(const char *text, bool allow_port_zero, address *parsed) {
    const char *colon = strrchr(text, ':'), *host = text;
    size_t length = colon ? (size_t)(colon - text) : 0;
    bool bracketed = length >= 2 && text[0] == '[' && text[length - 1] == ']';
    if (bracketed) {
        host++;
        length -= 2;
    }
    if (length == 0 || length >= sizeof parsed->host ||
        strcspn(host, bracketed ? "[]" : "[]:") < length)
        return fail(STATUS_USAGE, "'%.80s': expected HOST:PORT, as in node7:4000 or [::1]:4000",
                    text);
    int64_t port = 0;
    if (!parse_count(colon + 1, &port) || port > 65535 || (port == 0 && !allow_port_zero))
        return fail(STATUS_USAGE, "'%.80s': the port must be from %d to 65535", text,
                    !allow_port_zero);
    snprintf(parsed->host, sizeof parsed->host, "%.*s", (int)length, host);
    snprintf(parsed->port, sizeof parsed->port, "%u", (uint16_t)port);
    return STATUS_OK;
}

address_text address_format(const address *self) {
    address_text shown;
    snprintf(shown.text, sizeof shown.text, strchr(self->host, ':') ? "[%s]:%s" : "%s:%s",
             self->host, self->port);
    return shown;
}

bool address_is_loopback(const struct sockaddr *socket_address) {
    if (socket_address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)socket_address)->sin_addr.s_addr) >> 24 ==
               LOOPBACK_NETWORK;
    if (socket_address->sa_family != AF_INET6)
        return false;
    const struct in6_addr *six = &((const struct sockaddr_in6 *)socket_address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(six) ||
           (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == LOOPBACK_NETWORK);
}

static status resolve(const address *self, struct addrinfo **found) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int error = getaddrinfo(self->host, self->port, &hints, found);
    if (error)
        return fail(STATUS_FAILED, "cannot find the host '%s': %s", self->host,
                    error == EAI_SYSTEM ? strerror(errno) : gai_strerror(error));
    return STATUS_OK;
}

/* The next three functions return 0 or an errno. */
static int enable_option(int fd, int level, int option) {
    return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0 ? 0 : errno;
}

static int listen_at(int fd, const struct addrinfo *candidate) {
    int error = enable_option(fd, SOL_SOCKET, SO_REUSEADDR);
    if (!error &&
        (bind(fd, candidate->ai_addr, candidate->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0))
        error = errno;
    return error;
}

static int connect_to(int fd, const struct addrinfo *candidate, double seconds) {
    if (connect(fd, candidate->ai_addr, candidate->ai_addrlen) != 0 && errno != EINPROGRESS)
        return errno;
    int ready = poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, (int)(seconds * 1000)),
        error = 0;
    if (ready <= 0)
        return ready ? errno : ETIMEDOUT;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) != 0)
        return errno;
    return error ? error : enable_option(fd, IPPROTO_TCP, TCP_NODELAY);
}

static status open_first(const address *self, const struct addrinfo *candidates, bool listening,
                         int *fd) {
    int error = 0, count = 0;
    for (const struct addrinfo *candidate = candidates; candidate; candidate = candidate->ai_next)
        count++;
    for (const struct addrinfo *candidate = candidates; candidate; candidate = candidate->ai_next) {
        int opened = socket(candidate->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (opened < 0) {
            error = errno;
            continue;
        }
        error = listening ? listen_at(opened, candidate)
                          : connect_to(opened, candidate, CONNECT_SECONDS / count);
        if (!error) {
            *fd = opened;
            return STATUS_OK;
        }
        close(opened);
    }
    return fail(STATUS_FAILED, "cannot %s %s: %s", listening ? "listen on" : "connect to",
                address_format(self).text, strerror(error));
}

status address_listen(const address *self, bool allow_exposed, int *fd) {
    struct addrinfo *candidates = NULL;
    status outcome = resolve(self, &candidates);
    if (outcome != STATUS_OK)
        return outcome;
    for (const struct addrinfo *candidate = candidates; candidate; candidate = candidate->ai_next)
        if (!allow_exposed && !address_is_loopback(candidate->ai_addr))
            outcome = fail(STATUS_USAGE,
                           "%s is not a loopback address, so it needs a token: give "
                           "--token-file or set GEMMBENCH_TOKEN",
                           address_format(self).text);
    if (outcome == STATUS_OK)
        outcome = open_first(self, candidates, true, fd);
    freeaddrinfo(candidates);
    return outcome;
}

status address_connect(const address *self, int *fd) {
    struct addrinfo *candidates = NULL;
    status outcome = resolve(self, &candidates);
    if (outcome != STATUS_OK)
        return outcome;
    outcome = open_first(self, candidates, false, fd);
    freeaddrinfo(candidates);
    return outcome;
}

int address_accept(int listener) {
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    /* If TCP_NODELAY is refused, answers are only slower. */
    if (fd >= 0)
        (void)enable_option(fd, IPPROTO_TCP, TCP_NODELAY);
    return fd;
}

static address end_of(int fd, bool remote, bool *loopback) {
    struct sockaddr_storage storage = {0};
    struct sockaddr *raw = (struct sockaddr *)&storage;
    socklen_t length = sizeof storage;
    address end;
    bool known = (remote ? getpeername(fd, raw, &length) : getsockname(fd, raw, &length)) == 0 &&
                 getnameinfo(raw, length, end.host, sizeof end.host, end.port, sizeof end.port,
                             NI_NUMERICHOST | NI_NUMERICSERV) == 0;
    *loopback = known && address_is_loopback(raw);
    return known ? end : (address){"?", "?"};
}

socket_ends address_ends(int fd) {
    bool local_loopback, remote_loopback;
    address local = end_of(fd, false, &local_loopback), remote = end_of(fd, true, &remote_loopback);
    return (socket_ends){
        .local = address_format(&local),
        .remote = address_format(&remote),
        .loopback = local_loopback || remote_loopback,
        .same_host = local_loopback || remote_loopback || strcmp(local.host, remote.host) == 0,
    };
}
