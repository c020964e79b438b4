/* MPI's collectives, for a job in which each process is one rank on the CPU. */
#include "base/alloc.h"
#include "fabric/collective/cpu_endpoint.h"
#include "fabric/job/job.h"

#include <limits.h>
#include <stdio.h>

#define SOCKETS "TCP"

static status mpi_create(const communicator *form, result *notes, communicator **created) {
    (void)notes;
    *created = xmalloc(sizeof **created);
    **created = *form;
    snprintf((*created)->library, sizeof form->library, "%s", job_library());
    return STATUS_OK;
}

/* MPI_Allreduce spins and cannot be cancelled, so a barrier that can be given up comes first, and
 * takes the wait for the slowest rank. */
static status mpi_all_reduce(const endpoint *own, collective_buffer buffer) {
    (void)own;
    status outcome = mpi_check(mpi_calls()->begin_barrier(CHANNEL_DATA), "MPI_Ibarrier");
    if (outcome == STATUS_OK)
        outcome = job_await(CHANNEL_DATA, "MPI_Ibarrier");
    if (outcome != STATUS_OK)
        return outcome;
    return mpi_check(mpi_calls()->sum(buffer.data, buffer.count, buffer.type), "MPI_Allreduce");
}

static status mpi_run(const endpoint *own, const collective_batch *batch) {
    const char *call = "";
    int code = mpi_calls()->run(batch, &call);
    if (code)
        rank_status_report_network_error(own->slot->statuses, own->slot->rank);
    return mpi_check(code, call);
}

static status mpi_time(endpoint *self, const collective_batch *meeting,
                       const collective_batch *batch, double *seconds) {
    return cpu_endpoint_time(self, mpi_run, meeting, batch, seconds);
}

static status mpi_connect(endpoint *self) {
    const communicator *shared = self->shared;
    rank_slot_wait(self->slot, "making its communicator");
    return mpi_check(mpi_calls()->choose_group(shared->members, shared->size),
                     "MPI_Comm_create_group");
}

static status mpi_open(const endpoint *form, endpoint **opened) {
    return cpu_endpoint_open(form, mpi_all_reduce, opened);
}

/* MPI has no call that names its transport, but the kernel counts what arrives by TCP. */
static void mpi_list_transports(const transport_evidence *seen, json_t *names) {
    if (seen->tcp_bytes >= seen->least_bytes)
        list_add_once(names, SOCKETS);
    else if (seen->tcp_bytes >= 0)
        list_add_once(names, seen->hosts > 1 ? "not TCP" : "within the host");
}

const collective_ops mpi_collective = {
    .name = "mpi",
    .copies_of_input = 2,
    .most_block_bytes = (size_t)INT_MAX * sizeof(float),
    .sockets = SOCKETS,
    .sockets_remedy = "see that MPI was built with UCX or libfabric, and that no setting excludes "
                      "the card",
    .list_transports = mpi_list_transports,
    .create = mpi_create,
    .open = mpi_open,
    .connect = mpi_connect,
    .begin = cpu_endpoint_begin,
    .all_reduce = cpu_endpoint_all_reduce,
    .end = cpu_endpoint_end,
    .wait = cpu_endpoint_wait,
    .time = mpi_time,
    .close = cpu_endpoint_close,
};
