/* Launches the copy kernels, and finds the fastest launch configuration for the tuned one. */
#include "transfer/kernel/cuda/gpu.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "device/cuda/kernel.h"
#include "device/timing.h"
#include "thread/watchdog.h"

#include <math.h>

/* The watchdog allows this long for one step of a thread's loop, which waits for memory. */
#define SLOWEST_STEP_SECONDS 2e-6
enum { DEFAULT_BLOCK_THREADS = 256, TUNING_LAUNCHES = 3 };

extern const cuda_image probe_kernels_image;

typedef struct launch_config {
    const char *kernel;
    unsigned depth, threads;
    /* If set, only as many blocks are launched as can run at once. Otherwise each tile gets one. */
    bool resident;
} launch_config;

static const launch_config wide_configs[] = {
    {"copy_wide_1", 1, 256, false}, {"copy_wide_2", 2, 128, false}, {"copy_wide_2", 2, 512, false},
    {"copy_wide_4", 4, 256, false}, {"copy_wide_4", 4, 512, true},
};

static status run(trial *subject, const kernel_job *job, int64_t iterations) {
    kernel_job copy = *job;
    /* The wide kernels take only the first three arguments. */
    void *arguments[] = {&copy.from, &copy.to, &copy.count, &copy.in, &copy.out};
    status outcome = STATUS_OK;
    for (int64_t i = 0; i < iterations && outcome == STATUS_OK; i++)
        outcome = cuda_kernel_launch(subject->stream, job->function, job->blocks, job->threads,
                                     arguments);
    return outcome;
}

/* Sets the job's function and threads, and its number of blocks unless the user chose that. */
static status configure_job(device *gpu, kernel_job *job, launch_config config) {
    CUfunction function = NULL;
    unsigned max_blocks = INT32_MAX;
    status outcome = cuda_kernel_find(gpu, &probe_kernels_image, config.kernel, &function);
    if (outcome == STATUS_OK && config.resident)
        outcome = cuda_kernel_full_grid(gpu, function, config.threads, &max_blocks);
    job->function = function;
    job->threads = config.threads;
    if (!job->blocks)
        job->blocks = (unsigned)size_min(size_divide_up(job->count, config.depth * config.threads),
                                         max_blocks);
    return outcome;
}

typedef struct tuning_run {
    trial *subject;
    const kernel_job *job;
} tuning_run;

static status launch_for_tuning(void *argument) {
    const tuning_run *self = argument;
    return run(self->subject, self->job, TUNING_LAUNCHES);
}

/* The first launch loads the kernel, and keeps the GPU busy while the timed ones are queued. */
static status time_job(trial *subject, const kernel_job *job, double *seconds) {
    status outcome = run(subject, job, 1);
    if (outcome != STATUS_OK)
        return outcome;
    return stream_time(subject->stream, BY_DEVICE, launch_for_tuning, &(tuning_run){subject, job},
                       seconds);
}

static status tune(trial *subject, kernel_job *job) {
    const kernel_job untuned = *job;
    double best = INFINITY;
    watchdog_step("tuning the kernel");
    for (size_t i = 0; i < COUNT_OF(wide_configs); i++) {
        kernel_job candidate = untuned;
        double seconds = 0;
        status outcome = configure_job(subject->device, &candidate, wide_configs[i]);
        if (outcome == STATUS_OK)
            outcome = time_job(subject, &candidate, &seconds);
        if (outcome != STATUS_OK)
            return outcome;
        if (i == 0 || seconds < best) {
            best = seconds;
            *job = candidate;
            props_set_int(subject->result->details, "loads_in_flight", wide_configs[i].depth);
        }
    }
    return STATUS_OK;
}

static status prepare(trial *subject, kernel_job *job) {
    launch_config plain = {"copy_stride", 1, job->threads ? job->threads : DEFAULT_BLOCK_THREADS,
                           true};
    status outcome = job->tuned ? tune(subject, job) : configure_job(subject->device, job, plain);
    if (outcome != STATUS_OK)
        return outcome;
    props_set_int(subject->result->details, KEY_BLOCK_SIZE, job->threads);
    props_set_int(subject->result->details, KEY_NUM_BLOCKS, job->blocks);
    watchdog_allow((double)job->count / job->threads / job->blocks * SLOWEST_STEP_SECONDS);
    return STATUS_OK;
}

/* The flush is queued without a wait. The timed launch therefore arrives while the GPU is busy, and
 * its latency is not measured. */
static status flush(trial *subject, const kernel_job *job) {
    return subject->device->ops->fill(subject->stream, job->scratch, 1, job->scratch_bytes);
}

const kernel_engine cuda_kernel_engine = {prepare, run, flush};
