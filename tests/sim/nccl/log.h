/* NCCL's log, which NCCL_DEBUG, NCCL_DEBUG_SUBSYS and NCCL_DEBUG_FILE control. */
#pragma once

#include "nccl/communicator.h"

/* Prints the version, and the network that NCCL would use between hosts. */
void log_start(void);
/* Prints a connection's transport, the first time that a rank sends to a peer. */
void log_connection(ncclComm_t own, int peer);
