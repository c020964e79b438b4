/* Evidence of the way that this process's data takes to other hosts. */
#pragma once

/* Returns the bytes that the process's open TCP connections have received, or NaN if the kernel
 * does not count them. */
double host_tcp_bytes_received(void);
/* Returns the name of a card that has an active RDMA port, for the caller to free, or NULL. `root`
 * is the folder that holds sys/, which is "" on a running system. */
char *host_rdma_card(const char *root);
