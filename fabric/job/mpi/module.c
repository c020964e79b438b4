/* This is the only file that includes mpi.h. */
#include "fabric/job/mpi_module.h"

#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A large buffer is summed in pieces, because MPI's counts are ints. MPI also allocates a scratch
 * buffer as large as a piece. At this size malloc reuses it, so no sum pays for fresh pages. */
#define PIECE_BYTES ((size_t)16 << 20)

/* A timed operation is one call of MPI, unless it has more elements than this. */
#define MOST_ELEMENTS ((size_t)1 << 30)

static MPI_Comm group; /* the data channel, or a part of it */
static int group_size;
static MPI_Comm channels[CHANNEL_COUNT];
static MPI_Request pending[CHANNEL_COUNT];
static int ranks, message_size;
static MPI_Request *sends; /* one for each rank */
static char *outbox;

static int version(char *text, size_t capacity) {
    char whole[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0, code = MPI_Get_library_version(whole, &length);
    snprintf(text, capacity, "%.*s", (int)strcspn(whole, ",\n"), whole);
    return code;
}

static int read_facts(int provided, mpi_facts *facts) {
    int code = MPI_Comm_rank(MPI_COMM_WORLD, &facts->rank);
    if (code == MPI_SUCCESS)
        code = MPI_Comm_size(MPI_COMM_WORLD, &facts->size);
    if (code == MPI_SUCCESS)
        code = version(facts->library, sizeof facts->library);
    facts->any_thread = provided == MPI_THREAD_MULTIPLE;
    return code;
}

static int start(int message_bytes, mpi_facts *facts) {
    int provided = 0, code = MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    if (code == MPI_SUCCESS)
        code = MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (code == MPI_SUCCESS)
        code = read_facts(provided, facts);
    for (int i = 0; i < CHANNEL_COUNT && code == MPI_SUCCESS; i++)
        code = MPI_Comm_dup(MPI_COMM_WORLD, &channels[i]);
    if (code != MPI_SUCCESS)
        return code;
    group = channels[CHANNEL_DATA];
    ranks = group_size = facts->size;
    message_size = message_bytes;
    sends = calloc((size_t)ranks, sizeof(MPI_Request));
    outbox = calloc((size_t)ranks, (size_t)message_size);
    for (int i = 0; sends && i < ranks; i++)
        sends[i] = MPI_REQUEST_NULL;
    return sends && outbox ? MPI_SUCCESS : MPI_ERR_NO_MEM;
}

static int choose_group(const int *members, int count) {
    MPI_Comm whole = channels[CHANNEL_DATA];
    int code = group == whole ? MPI_SUCCESS : MPI_Comm_free(&group);
    group = whole;
    group_size = members ? count : ranks;
    if (code != MPI_SUCCESS || !members)
        return code;
    MPI_Group all, chosen;
    code = MPI_Comm_group(whole, &all);
    if (code == MPI_SUCCESS)
        code = MPI_Group_incl(all, count, members, &chosen);
    if (code == MPI_SUCCESS)
        code = MPI_Comm_create_group(whole, chosen, 0, &group);
    if (code == MPI_SUCCESS)
        code = MPI_Group_free(&chosen);
    return code == MPI_SUCCESS ? MPI_Group_free(&all) : code;
}

static int finish(void) {
    int code = choose_group(NULL, 0);
    for (int i = 0; i < ranks && code == MPI_SUCCESS; i++)
        code = MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
    for (int i = 0; i < CHANNEL_COUNT && code == MPI_SUCCESS; i++)
        code = MPI_Comm_free(&channels[i]);
    if (code != MPI_SUCCESS)
        return code;
    free(outbox);
    free(sends);
    return MPI_Finalize();
}

static void describe(int code, char *text, size_t capacity) {
    char own[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    if (MPI_Error_string(code, own, &length) == MPI_SUCCESS)
        snprintf(text, capacity, "%.*s", (int)strcspn(own, "\n"), own);
    else
        snprintf(text, capacity, "MPI error %d", code);
}

static int begin_max(double *values, int count) {
    return MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX,
                          channels[CHANNEL_CONTROL], &pending[CHANNEL_CONTROL]);
}

static int begin_gather(const char *own, int bytes, char *all) {
    return MPI_Iallgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, channels[CHANNEL_CONTROL],
                          &pending[CHANNEL_CONTROL]);
}

static int begin_barrier(mpi_channel channel) {
    return MPI_Ibarrier(channels[channel], &pending[channel]);
}

static int test_request(MPI_Request *request, bool *done) {
    int flag = 0, code = MPI_Test(request, &flag, MPI_STATUS_IGNORE);
    *done = flag != 0;
    return code;
}

static int test(mpi_channel channel, bool *done) {
    return test_request(&pending[channel], done);
}

static int sum(void *data, size_t count, dtype type) {
    if (type != DTYPE_F32 && type != DTYPE_F64 && type != DTYPE_I32)
        return MPI_ERR_TYPE;
    MPI_Datatype kind = type == DTYPE_F64 ? MPI_DOUBLE : type == DTYPE_F32 ? MPI_FLOAT : MPI_INT;
    size_t size = type == DTYPE_F64 ? 8 : 4, piece = PIECE_BYTES / size;
    int code = MPI_SUCCESS;
    for (size_t at = 0; at < count && code == MPI_SUCCESS; at += piece)
        code = MPI_Allreduce(MPI_IN_PLACE, (char *)data + at * size,
                             (int)(count - at < piece ? count - at : piece), kind, MPI_SUM,
                             channels[CHANNEL_DATA]);
    return code;
}

/* The send is posted first. MPI_Sendrecv posts the receive first, which answers a peer's early
 * request before making its own. Over one socket, the peer's answer then queues behind its data,
 * and the two directions take turns: with Open MPI 4.1 over TCP, most exchanges ran at half the
 * rate. */
static int send_and_receive(const collective_batch *batch, const float *from, float *to,
                            int count) {
    MPI_Request sent = MPI_REQUEST_NULL;
    int code = MPI_Isend(from, count, MPI_FLOAT, batch->send_to, 0, group, &sent);
    if (code == MPI_SUCCESS)
        code = MPI_Recv(to, count, MPI_FLOAT, batch->receive_from, 0, group, MPI_STATUS_IGNORE);
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): after an error, a wait might never end
    return code == MPI_SUCCESS ? MPI_Wait(&sent, MPI_STATUS_IGNORE) : code;
}

static int call_once(const collective_batch *batch, const float *from, float *to, int count) {
    switch (batch->op) {
    case OP_ALL_REDUCE:
        return MPI_Allreduce(from, to, count, MPI_FLOAT, MPI_SUM, group);
    case OP_ALL_GATHER:
        return MPI_Allgather(from, count, MPI_FLOAT, to, count, MPI_FLOAT, group);
    case OP_REDUCE_SCATTER:
        return MPI_Reduce_scatter_block(from, to, count, MPI_FLOAT, MPI_SUM, group);
    case OP_ALL_TO_ALL:
        return MPI_Alltoall(from, count, MPI_FLOAT, to, count, MPI_FLOAT, group);
    case OP_SEND_RECEIVE:
        if (batch->send_to < 0)
            return MPI_SUCCESS;
        return send_and_receive(batch, from, to, count);
    }
    return MPI_ERR_OP;
}

/* An operation that has a block for each rank cannot be cut into contiguous pieces. */
static int run(const collective_batch *batch, const char **call) {
    static const char *const calls[] = {
        [OP_ALL_REDUCE] = "MPI_Allreduce",
        [OP_ALL_GATHER] = "MPI_Allgather",
        [OP_REDUCE_SCATTER] = "MPI_Reduce_scatter_block",
        [OP_ALL_TO_ALL] = "MPI_Alltoall",
        [OP_SEND_RECEIVE] = "MPI_Isend or MPI_Recv",
    };
    size_t count = batch->count;
    *call = calls[batch->op];
    if (batch->op != OP_ALL_REDUCE && batch->op != OP_SEND_RECEIVE &&
        count > (size_t)(INT_MAX / group_size))
        return MPI_ERR_COUNT;
    int code = MPI_SUCCESS;
    for (size_t i = 0; i < batch->repeats && code == MPI_SUCCESS; i++)
        for (size_t at = 0; at < count && code == MPI_SUCCESS; at += MOST_ELEMENTS)
            code = call_once(batch, batch->from + i * batch->from_stride + at,
                             batch->to + i * batch->to_stride + at,
                             (int)(count - at < MOST_ELEMENTS ? count - at : MOST_ELEMENTS));
    return code;
}

static int message_send(int to, const void *message, bool *sent) {
    int code = test_request(&sends[to], sent);
    if (code != MPI_SUCCESS || !*sent)
        return code;
    char *copy = memcpy(outbox + (size_t)to * (size_t)message_size, message, (size_t)message_size);
    return MPI_Isend(copy, message_size, MPI_BYTE, to, 0, MPI_COMM_WORLD, &sends[to]);
}

static int message_receive(void *message, int *from) {
    MPI_Status arrival;
    int found = 0, code = MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &arrival);
    *from = code == MPI_SUCCESS && found ? arrival.MPI_SOURCE : -1;
    if (*from < 0)
        return code;
    return MPI_Recv(message, message_size, MPI_BYTE, *from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

const mpi_module MPI_MODULE_SYMBOL = {
    .version = version,
    .start = start,
    .finish = finish,
    .describe = describe,
    .begin_max = begin_max,
    .begin_gather = begin_gather,
    .begin_barrier = begin_barrier,
    .test = test,
    .sum = sum,
    .choose_group = choose_group,
    .run = run,
    .send = message_send,
    .receive = message_receive,
};
