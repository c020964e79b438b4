/* Learns from NCCL's log which transports it has connected, because none of its calls tells. */
#pragma once

#include "base/props.h"

/* Points NCCL's log at a file in memory, unless the user has set NCCL_DEBUG_FILE. It changes the
 * environment, so call it before any other thread has started. */
void nccl_log_listen(void);
/* Reads the new lines, and passes those that the user's NCCL_DEBUG asks for on to standard error.
 * Any thread may call it. If `transports` is not NULL, the names of all that have been seen are
 * added to that list. */
void nccl_log_read(json_t *transports);
/* Undoes in {name: value} what nccl_log_listen did to the environment. */
void nccl_log_restore(json_t *variables);
/* Returns the transport that a line announces, such as "P2P" or "NET/IB/GDRDMA", for the caller to
 * free, or NULL. */
char *nccl_log_transport(const char *line);
