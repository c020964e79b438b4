/* What the MPI module offers. MPI libraries differ in their ABI, so the module alone is compiled
 * against one, and the binary opens it only under a launcher. It links nothing of ours. */
#pragma once

#include "base/dtype.h"
#include "base/status.h"

#define MPI_MODULE_FILE "libgemmbench-mpi.so"
/* Its number rises with any change to these types. */
#define MPI_MODULE_SYMBOL gemmbench_mpi_1

typedef struct mpi_facts {
    int rank, size;
    bool any_thread; /* MPI_THREAD_MULTIPLE */
    char library[128];
} mpi_facts;

/* Each has its own communicator, and at most one operation that has begun and not ended. */
typedef enum mpi_channel { CHANNEL_CONTROL, CHANNEL_DATA, CHANNEL_COUNT } mpi_channel;

/* Functions return MPI's code, 0 for success. A buffer is MPI's until `test` says done. */
typedef struct mpi_module {
    int (*version)(char *text, size_t capacity); /* needs no start */
    /* One thread calls both. `message_bytes` is the size of every message. */
    int (*start)(int message_bytes, mpi_facts *facts);
    int (*finish)(void);
    void (*describe)(int code, char *text, size_t capacity);

    /* On the control channel. */
    int (*begin_max)(double *values, int count);
    int (*begin_gather)(const char *own, int bytes, char *all);
    int (*begin_barrier)(mpi_channel channel);
    int (*test)(mpi_channel channel, bool *done);
    /* MPI_Allreduce in place on the data channel, of f32, f64 or i32. It blocks. */
    int (*sum)(void *data, size_t count, dtype type);

    /* Notes travel outside the collectives, and neither call waits. A message is copied, and is not
     * sent while the one before it to that rank is under way. `from` is -1 if none has come. */
    int (*send)(int to, const void *message, bool *sent);
    int (*receive)(void *message, int *from);
} mpi_module;

/* Opens the module, from beside the binary or from ../lib/gemmbench. */
MUST_CHECK status mpi_module_load(void);
/* After that has succeeded. */
const mpi_module *mpi_calls(void);
MUST_CHECK status mpi_check(int code, const char *call);
