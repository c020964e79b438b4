/* Parses HOST:PORT, and opens TCP sockets at such an address. */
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

/* Accepts the forms node7:4000, 10.0.0.7:4000 and [::1]:4000. Anything else is a usage error. */
MUST_CHECK status address_parse(const char *text, bool allow_port_zero, address *parsed);
address_text address_format(const address *self);
bool address_is_loopback(const struct sockaddr *socket_address);

/* Without `allow_exposed`, a host with any address outside loopback is a usage error. */
MUST_CHECK status address_listen(const address *self, bool allow_exposed, int *fd);
/* Tries each of the host's addresses, within one time limit for them all. */
MUST_CHECK status address_connect(const address *self, int *fd);
/* Returns the socket of a new connection, or -1 if none is waiting. */
int address_accept(int listener);

/* Describes the two ends of a socket. `local` is this process's end. */
typedef struct socket_ends {
    address_text local, remote;
    bool loopback;  /* either end has a loopback address */
    bool same_host; /* both ends are on one host, over loopback or not */
} socket_ends;

socket_ends address_ends(int fd);
