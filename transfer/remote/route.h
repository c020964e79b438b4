/* Finds which transport carries an endpoint's one-sided transfers. UCX reports that only in the
 * text that ucp_ep_print_info prints. */
#pragma once

#include <stdbool.h>

typedef struct route {
    /* This is "shm" for any shared memory, UCX's own name (such as tcp or rc_mlx5), or
     * "unknown". */
    char transport[32];
    char lanes[160]; /* a list of transport/device */
    bool emulated;   /* the transfers are messages, which the remote CPU handles */
} route;

/* `mapped` tells whether the remote memory is mapped into this process. */
route route_parse(const char *endpoint_info, bool mapped);
