#include "transfer/remote/transport.h"

#ifndef HAVE_UCX
status ucx_probe(char **description) {
    (void)description;
    return fail(STATUS_FAILED, "this gemmbench was built without UCX; install its headers "
                               "(libucx-dev) and build again");
}

status transport_open(bool loopback, transport **opened) {
    (void)loopback, (void)opened;
    return ucx_probe(NULL);
}
#endif
