#include "base/alloc.h"
#include "fabric/job/launcher.h"
#include "tests/unit.h"

#include <stdlib.h>
#include <unistd.h>

static const struct {
    char *variables[6];
    int rank, size; /* rank -1 for no launcher */
} launches[] = {
    {{NULL}, -1, 0},
    {{"OMPI_COMM_WORLD_RANK=3", "OMPI_COMM_WORLD_SIZE=4"}, 3, 4},
    {{"OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=1"}, 0, 1},
    /* mpirun within an allocation, whose daemons are one task a node. */
    {{"OMPI_COMM_WORLD_RANK=9", "OMPI_COMM_WORLD_SIZE=16", "SLURM_PROCID=1",
      "SLURM_STEP_NUM_TASKS=2"},
     9,
     16},
    {{"PMI_RANK=1", "PMI_SIZE=2"}, 1, 2},
    {{"PMIX_RANK=5"}, 5, 0},
    {{"PMIX_RANK=5", "SLURM_PROCID=5", "SLURM_STEP_NUM_TASKS=8", "SLURM_NTASKS=64"}, 5, 8},
    {{"SLURM_PROCID=1", "SLURM_NTASKS=2", "SLURM_JOB_ID=7", "SLURM_STEP_ID=0"}, 1, 2},
    /* A lone task, a batch script, salloc's shell. */
    {{"SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS=1", "SLURM_NTASKS=8", "PMIX_RANK=0"}, -1, 0},
    {{"SLURM_PROCID=0", "SLURM_NTASKS=8", "SLURM_JOB_ID=7"}, -1, 0},
    {{"SLURM_PROCID=0", "SLURM_NTASKS=8", "SLURM_JOB_ID=7", "SLURM_STEP_ID=4294967290"}, -1, 0},
    {{"PMI_RANK=junk", "PMI_SIZE=2"}, -1, 0},
    {{"PMI_RANK=99999999999", "PMI_SIZE=2"}, -1, 0},
};

static void test_launches(void **state) {
    (void)state;
    char **own = environ;
    for (size_t i = 0; i < COUNT_OF(launches); i++) {
        environ = (char **)launches[i].variables;
        launcher found = launcher_detect();
        environ = own;
        assert_int_equal(found.variable ? found.rank : -1, launches[i].rank);
        assert_int_equal(found.size, launches[i].size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_launches)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
