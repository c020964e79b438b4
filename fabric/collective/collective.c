#include "fabric/collective/collective.h"

#include "fabric/collective/cuda/nccl.h"
#include "fabric/collective/cuda/nccl_log.h"
#include "fabric/job/job.h"

static const struct {
    const collective_ops *within_process, *across_processes;
    optional_library library;
    void (*listen)(void);
    void (*read_log)(json_t *transports);
} collectives[] = {
    [VENDOR_CPU] = {.within_process = &threads_collective, .across_processes = &mpi_collective},
    [VENDOR_CUDA] = {.within_process = IF_CUDA(&nccl_collective),
                     .across_processes = IF_CUDA(&nccl_collective),
                     .library = {"NCCL", IF_CUDA(nccl_probe), "this build measures CPUs only"},
                     .listen = IF_CUDA(nccl_log_listen),
                     .read_log = IF_CUDA(nccl_log_read)},
};
REQUIRE_EVERY_VENDOR(collectives);

const collective_ops *collective_for(const device *target) {
    return job_rank_status() ? collectives[target->vendor].across_processes
                             : collectives[target->vendor].within_process;
}

const optional_library *collective_library(vendor_id owner) {
    return &collectives[owner].library;
}

void collective_listen_for_transports(void) {
    for (vendor_id each = 0; each < VENDOR_COUNT; each++)
        if (collectives[each].listen)
            collectives[each].listen();
}

void collective_pass_on_logs(void) {
    for (vendor_id each = 0; each < VENDOR_COUNT; each++)
        if (collectives[each].read_log)
            collectives[each].read_log(NULL);
}
