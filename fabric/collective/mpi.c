/* MPI_Allreduce, for one CPU shard a process. */
#include "base/alloc.h"
#include "fabric/collective/cpu_endpoint.h"
#include "fabric/job/job.h"

static status mpi_create(const collective *form, result *notes, collective **created) {
    *created = xmalloc(sizeof **created);
    **created = *form;
    result_label(notes, "%s sums in %s", job_library(), dtype_name(form->type));
    return STATUS_OK;
}

/* MPI_Allreduce spins and cannot be called off, so the wait for the slowest rank comes before it.
 */
static status mpi_sum(const endpoint *own, void *data, size_t count) {
    status outcome = mpi_check(mpi_calls()->begin_barrier(CHANNEL_DATA), "MPI_Ibarrier");
    if (outcome == STATUS_OK)
        outcome = job_await(CHANNEL_DATA, "MPI_Ibarrier");
    if (outcome != STATUS_OK)
        return outcome;
    return mpi_check(mpi_calls()->sum(data, count, own->shared->type), "MPI_Allreduce");
}

static status mpi_open(const endpoint *form, endpoint **opened) {
    return cpu_endpoint_open(form, mpi_sum, opened);
}

const collective_ops mpi_collective = {
    .name = "mpi",
    .create = mpi_create,
    .open = mpi_open,
    .connect = cpu_endpoint_connect,
    .begin = cpu_endpoint_begin,
    .sum = cpu_endpoint_sum,
    .end = cpu_endpoint_end,
    .wait = cpu_endpoint_wait,
    .close = cpu_endpoint_close,
};
