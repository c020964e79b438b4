/* What the MPI module offers. MPI libraries differ in their ABI, so the module alone is compiled
 * against one, and the binary opens it only under a launcher. It links nothing of ours. */
#pragma once

#include "base/dtype.h"
#include "base/status.h"
#include "fabric/collective/operation.h"

#define MPI_MODULE_FILE "libgemmbench-mpi.so"
/* The number at the end rises with any change to the types below. */
#define MPI_MODULE_SYMBOL gemmbench_mpi_2

typedef struct mpi_facts {
    int rank, size;
    bool any_thread; /* MPI_THREAD_MULTIPLE */
    char library[128];
} mpi_facts;

/* Each channel has its own communicator, and at most one unfinished operation. */
typedef enum mpi_channel { CHANNEL_CONTROL, CHANNEL_DATA, CHANNEL_COUNT } mpi_channel;

/* The functions return MPI's code, which is 0 for success. MPI owns a buffer until `test` says that
 * the operation is done. */
typedef struct mpi_module {
    int (*version)(char *text, size_t capacity); /* works before `start` */
    /* The same thread must call these two. Every message has `message_bytes`. */
    int (*start)(int message_bytes, mpi_facts *facts);
    int (*finish)(void);
    void (*describe)(int code, char *text, size_t capacity);

    /* The first two use the control channel. `test` says whether an operation has ended. */
    int (*begin_max)(double *values, int count);
    int (*begin_gather)(const char *own, int bytes, char *all);
    int (*begin_barrier)(mpi_channel channel);
    int (*test)(mpi_channel channel, bool *done);
    /* MPI_Allreduce in place on the data channel, of f32, f64 or i32. It blocks. */
    int (*sum)(void *data, size_t count, dtype type);
    /* Sets the ranks among which `run` works: the `count` `members`, or all if that is NULL. Each
     * of them must call it. It blocks. */
    int (*choose_group)(const int *members, int count);
    /* Runs a batch, and blocks. `call` is set to the name of MPI's function. */
    int (*run)(const collective_batch *batch, const char **call);

    /* Messages go from one rank to another, outside the collectives, and neither call blocks.
     * `send` copies the message, and sends nothing while the one before it to that rank is still in
     * flight. `from` is -1 if no message has arrived. */
    int (*send)(int to, const void *message, bool *sent);
    int (*receive)(void *message, int *from);
} mpi_module;

/* Opens the module, from beside the binary or from ../lib/gemmbench. */
MUST_CHECK status mpi_module_load(void);
/* Valid once mpi_module_load has succeeded. */
const mpi_module *mpi_calls(void);
MUST_CHECK status mpi_check(int code, const char *call);
