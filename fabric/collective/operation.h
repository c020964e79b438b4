/* The five collective operations, and how their sizes and bandwidths are counted. The definitions
 * are those of nccl-tests (github.com/NVIDIA/nccl-tests, doc/PERFORMANCE.md). Every operation here
 * is on f32, and none is in place. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* These are in the order of COLLECTIVE_OP_NAMES. */
typedef enum collective_op {
    OP_ALL_REDUCE,
    OP_ALL_GATHER,
    OP_REDUCE_SCATTER,
    OP_ALL_TO_ALL,
    OP_SEND_RECEIVE,
} collective_op;

/* A rank's input and its output each hold one block, or one block for every rank. */
typedef struct operation_facts {
    const char *title; /* "all-reduce" */
    const char *step;  /* "in the all-reduce" */
    bool sends_blocks, receives_blocks;
    bool sums;
} operation_facts;

const operation_facts *operation_facts_of(collective_op op);
/* Returns how many blocks the larger of a rank's input and output has. */
size_t operation_blocks(collective_op op, int ranks);
/* Returns the elements of one block, for an operation of about `bytes`. There is at least one. */
size_t operation_block_count(collective_op op, size_t bytes, int ranks);
/* Returns the size that the operation really has: that of the larger of its input and output. */
size_t operation_size(collective_op op, size_t bytes, int ranks);
/* The bus bandwidth is the algorithm bandwidth, which is size over time, times this factor. */
double operation_bus_factor(collective_op op, int ranks);

/* One rank's part in a run of equal operations, each of which has buffers of its own. */
typedef struct collective_batch {
    collective_op op;
    size_t count; /* elements of one block */
    size_t repeats;
    const float *from;
    float *to;
    size_t from_stride, to_stride; /* elements from one operation's buffer to the next's */
    /* These ranks of the communicator are for OP_SEND_RECEIVE. Both are negative in a rank that
     * sits out. */
    int send_to, receive_from;
} collective_batch;
