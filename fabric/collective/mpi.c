/* MPI's collectives, for a job in which each process is one rank on the CPU. */
#include "base/alloc.h"
#include "fabric/collective/cpu_endpoint.h"
#include "fabric/job/job.h"

#include <stdio.h>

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
    (void)own;
    const char *call = "";
    int code = mpi_calls()->run(batch, &call);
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

const collective_ops mpi_collective = {
    .name = "mpi",
    .copies_of_input = 2,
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
