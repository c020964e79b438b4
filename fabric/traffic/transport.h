/* Records which transports carried a job's data, and warns of sockets on a host that has RDMA. */
#pragma once

#include "fabric/collective/collective.h"

/* This is an exchange of the job. It sets `details.transport`, and adds a label and any warning. */
MUST_CHECK status transport_note(const communicator *shared, const transport_evidence *seen,
                                 result *into);
