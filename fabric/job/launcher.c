#include "fabric/job/launcher.h"

#include "base/alloc.h"
#include "base/units.h"

#include <limits.h>
#include <stdlib.h>

/* Slurm numbers its batch script and salloc's shell as steps from here up. */
#define SLURM_SPECIAL_STEPS 0xfffffff0LL

static int64_t variable_count(const char *name) {
    const char *text = getenv(name);
    int64_t count;
    return text && parse_count(text, &count) ? count : -1;
}

static launcher launcher_from(const char *rank_variable, const char *size_variable) {
    int64_t rank = variable_count(rank_variable);
    int64_t size = size_variable ? variable_count(size_variable) : 0;
    if (rank < 0 || rank > INT_MAX || size > INT_MAX)
        return (launcher){0};
    return (launcher){rank_variable, (int)rank, size > 0 ? (int)size : 0};
}

/* A batch script has SLURM_PROCID and the job's SLURM_NTASKS too, though it runs alone. */
static launcher slurm_step(void) {
    int64_t step = variable_count("SLURM_STEP_ID");
    if (step >= SLURM_SPECIAL_STEPS)
        return (launcher){0};
    if (getenv("SLURM_STEP_NUM_TASKS"))
        return launcher_from("SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
    if (step < 0 && getenv("SLURM_JOB_ID"))
        return (launcher){0};
    return launcher_from("SLURM_PROCID", "SLURM_NTASKS");
}

launcher launcher_detect(void) {
    /* mpirun comes first: its ranks inherit Slurm's variables from the daemon that srun started. */
    launcher found = launcher_from("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
    if (!found.variable)
        found = launcher_from("PMI_RANK", "PMI_SIZE");
    if (found.variable)
        return found;
    found = slurm_step();
    if (found.size == 1) /* a lone task, such as a shell, has all its GPUs and needs no MPI */
        return (launcher){0};
    return found.size > 1 ? found : launcher_from("PMIX_RANK", NULL);
}
