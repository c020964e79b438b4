/* The plainest loop of MPI_Allreduce: one pair of buffers, no checks, and one clock reading at each
 * end. It prints the slowest rank's mean seconds for one call.
 *
 * Usage: bare_allreduce BYTES SECONDS single|multiple, of which the last is MPI's thread level. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double time_calls(const float *from, float *to, int count, long calls) {
    MPI_Barrier(MPI_COMM_WORLD);
    double started = MPI_Wtime();
    for (long i = 0; i < calls; i++)
        MPI_Allreduce(from, to, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    double each = (MPI_Wtime() - started) / (double)calls;
    MPI_Allreduce(MPI_IN_PLACE, &each, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return each;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    int level = strcmp(argv[3], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, rank;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    size_t count = strtoul(argv[1], NULL, 10) / sizeof(float);
    double seconds = strtod(argv[2], NULL);
    float *from = malloc(2 * count * sizeof *from);
    if (!from)
        return MPI_Abort(MPI_COMM_WORLD, 1);
    for (size_t i = 0; i < 2 * count; i++)
        from[i] = (float)(i % 1000);

    long calls = 1;
    double each;
    while ((each = time_calls(from, from + count, (int)count, calls)) * (double)calls < seconds / 8)
        calls *= 2;
    each = time_calls(from, from + count, (int)count, (long)(seconds / each) + 1);
    if (rank == 0)
        printf("%.9g\n", each);
    free(from);
    return MPI_Finalize();
}
