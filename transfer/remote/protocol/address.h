/* HOST:PORT as people type it, and the TCP sockets behind it. */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <sys/socket.h>

typedef struct address {
    char host[256]; /* a name or a numeric address, without brackets */
    char port[8];
} address;

typedef struct address_text {
    char text[272];
} address_text;

/* node7:4000, 10.0.0.7:4000 or [::1]:4000. Anything else is a usage error. */
MUST_CHECK status address_parse(const char *text, bool allow_port_zero, address *parsed);
address_text address_format(const address *self);
bool address_is_loopback(const struct sockaddr *socket_address);

/* Without `allow_exposed`, a host with any address outside loopback is a usage error. */
MUST_CHECK status address_listen(const address *self, bool allow_exposed, int *fd);
/* Tries each of the host's addresses, for a bounded time in all. */
MUST_CHECK status address_connect(const address *self, int *fd);
/* Gives -1 if nobody is waiting. */
int address_accept(int listener);

/* What a socket's addresses say. */
typedef struct socket_ends {
    address_text near, far;
    bool loopback;  /* either end is there */
    bool same_host; /* by loopback or not */
} socket_ends;

socket_ends address_ends(int fd);
