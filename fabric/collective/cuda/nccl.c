/* NCCL's all-reduce. Each GPU has its own thread and communicator, whether its peers are in this
 * process or in others, so nothing is grouped. A failed collective never ends, so nothing here
 * waits for a stream: it polls events, which also tell a GPU at work from one that waits. */
#include "fabric/collective/cuda/nccl.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "device/cuda/gpu.h"
#include "fabric/collective/cuda/nccl_library.h"
#include "fabric/job/job.h"
#include "thread/backoff.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Sums queued ahead: enough to keep the GPU fed, and too few to fill its queue and block. */
enum { MOST_IN_FLIGHT = 32 };
/* The driver clamps it to the highest. Else a product, which fills the GPU, would keep a sum out.
 */
enum { SUM_PRIORITY = -100 };

/* How often a GPU that is stuck in a sum is asked whether it lives, and how long it has to answer.
 */
#define PING_SECONDS 0.2

typedef struct nccl_group {
    collective base;
    nccl_id id;
} nccl_group;

typedef struct flight {
    CUevent computed, reduced;
} flight;

typedef struct nccl_endpoint {
    endpoint base;
    nccl_comm comm;
    CUstream products, sums; /* the same, unless they overlap */
    CUevent started;
    stream *idle; /* for pings */
    CUevent ping;
    flight flights[MOST_IN_FLIGHT];
    size_t queued, landed;
} nccl_endpoint;

static void describe(dtype type, result *notes) {
    result_label(notes, "NCCL %s sums in %s", nccl.version, dtype_name(type));
    props_set_text(notes->details, "nccl_version", nccl.version);
    props_set_text(notes->details, "nccl_path", nccl.path);
    json_t *variables = json_object();
    for (char **entry = environ; *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        if (strncmp(*entry, "NCCL_", 5) != 0 || !(*entry)[length])
            continue;
        char *name = xformat("%.*s", (int)length, *entry);
        json_t *key = value_text(name);
        props_set_text(variables, json_string_value(key), *entry + length + 1);
        json_decref(key);
        free(name);
    }
    props_set(notes->details, "nccl_environment", variables);
}

static status environment_check(void) {
    const char *blocking = getenv("NCCL_COMM_BLOCKING");
    if (blocking && strcmp(blocking, "0") == 0)
        return fail(STATUS_FAILED, "NCCL_COMM_BLOCKING=0 lets an all-reduce start after its timer "
                                   "has stopped; unset it");
    return STATUS_OK;
}

/* Rank 0's id replaces the zeros of the others. */
static status id_share(nccl_id *id) {
    double bytes[sizeof id->bytes];
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        bytes[i] = id->bytes[i];
    status outcome = job_max(bytes, COUNT_OF(bytes));
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        id->bytes[i] = (unsigned char)bytes[i];
    return outcome;
}

static status nccl_create(const collective *form, result *notes, collective **created) {
    nccl_id id = {0};
    status outcome = environment_check();
    if (outcome == STATUS_OK)
        outcome = nccl_library_load();
    if (outcome == STATUS_OK && job_rank() == 0)
        outcome = NCCL_CALL(ncclGetUniqueId, &id);
    outcome = job_agree(outcome);
    if (outcome == STATUS_OK)
        outcome = id_share(&id);
    if (outcome != STATUS_OK)
        return outcome;
    describe(form->type, notes);
    nccl_group *self = xmalloc(sizeof *self);
    *self = (nccl_group){*form, id};
    *created = &self->base;
    return STATUS_OK;
}

static status nccl_open(const endpoint *form, endpoint **opened) {
    nccl_endpoint *self = xcalloc(1, sizeof *self);
    self->base = *form;
    self->products = self->sums = cuda_stream_handle(form->stream);
    *opened = &self->base;
    status outcome = CUDA_CALL(cuEventCreate, &self->started, CU_EVENT_DEFAULT);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuEventCreate, &self->ping, CU_EVENT_DEFAULT);
    if (outcome == STATUS_OK)
        outcome = form->stream->device->ops->open_stream(form->stream->device, &self->idle);
    for (size_t i = 0; i < MOST_IN_FLIGHT && outcome == STATUS_OK; i++) {
        outcome = CUDA_CALL(cuEventCreate, &self->flights[i].computed, CU_EVENT_DEFAULT);
        if (outcome == STATUS_OK)
            outcome = CUDA_CALL(cuEventCreate, &self->flights[i].reduced, CU_EVENT_DEFAULT);
    }
    if (outcome != STATUS_OK || !form->shared->overlapped)
        return outcome;
    CUstream own = NULL;
    outcome = CUDA_CALL(cuStreamCreateWithPriority, &own, CU_STREAM_NON_BLOCKING, SUM_PRIORITY);
    if (outcome == STATUS_OK)
        self->sums = own;
    return outcome;
}

static status nccl_connect(endpoint *self) {
    const nccl_group *group = (nccl_group *)self->shared;
    nccl_comm comm = NULL;
    rank_slot_wait(self->slot, "starting NCCL");
    status outcome =
        NCCL_CALL(ncclCommInitRank, &comm, group->base.size, group->id, self->slot->rank);
    if (outcome == STATUS_OK)
        ((nccl_endpoint *)self)->comm = comm;
    return outcome;
}

/* In a stuck sum every GPU looks alike, but only a hung one fails to serve an idle stream. */
static status ping(const nccl_endpoint *self, bool *pending) {
    const rank_slot *own = self->base.slot;
    CUresult code = *pending ? cuda_driver.cuEventQuery(self->ping) : CUDA_SUCCESS;
    if (code == CUDA_ERROR_NOT_READY) /* a driver may send work only once it is asked about it */
        code = cuda_driver.cuEventQuery(self->ping);
    rank_status_report_mute(own->statuses, own->rank, code == CUDA_ERROR_NOT_READY);
    if (code != CUDA_SUCCESS)
        return code == CUDA_ERROR_NOT_READY ? STATUS_OK : cuda_check(code, "cuEventQuery");
    *pending = true;
    return CUDA_CALL(cuEventRecord, self->ping, cuda_stream_handle(self->idle));
}

static status event_await(const nccl_endpoint *self, CUevent event, bool pings) {
    bool pending = false;
    for (double since = clock_now(), pinged = since;; backoff_pause(BACKOFF_USUAL, since)) {
        CUresult code = cuda_driver.cuEventQuery(event);
        if (code != CUDA_ERROR_NOT_READY)
            return cuda_check(code, "cuEventQuery");
        int trouble = 0;
        status outcome = NCCL_CALL(ncclCommGetAsyncError, self->comm, &trouble);
        if (outcome == STATUS_OK)
            outcome = nccl_check(trouble, "ncclAllReduce");
        if (outcome == STATUS_OK)
            outcome = rank_status_check(self->base.slot->statuses);
        if (outcome == STATUS_OK && pings && clock_now() - pinged > PING_SECONDS) {
            outcome = ping(self, &pending);
            pinged = clock_now();
        }
        if (outcome != STATUS_OK)
            return outcome;
    }
}

static status land_oldest(nccl_endpoint *self) {
    const flight *oldest = &self->flights[self->landed++ % MOST_IN_FLIGHT];
    rank_slot_work(self->base.slot, STEP_MULTIPLYING);
    status outcome = event_await(self, oldest->computed, false);
    if (outcome != STATUS_OK)
        return outcome;
    rank_slot_wait(self->base.slot, STEP_REDUCING);
    return event_await(self, oldest->reduced, true);
}

static const flight *newest_flight(const nccl_endpoint *self) {
    return &self->flights[(self->queued - 1) % MOST_IN_FLIGHT];
}

static status nccl_begin(endpoint *self) {
    nccl_endpoint *own = (nccl_endpoint *)self;
    return CUDA_CALL(cuEventRecord, own->started, own->products);
}

static status nccl_sum(endpoint *self, void *data, size_t count) {
    nccl_endpoint *own = (nccl_endpoint *)self;
    status outcome = own->queued - own->landed == MOST_IN_FLIGHT ? land_oldest(own) : STATUS_OK;
    const flight *next = &own->flights[own->queued++ % MOST_IN_FLIGHT];
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuEventRecord, next->computed, own->products);
    if (outcome == STATUS_OK && own->sums != own->products)
        outcome = CUDA_CALL(cuStreamWaitEvent, own->sums, next->computed, 0);
    if (outcome != STATUS_OK)
        return outcome;
    rank_slot_wait(self->slot, STEP_REDUCING); /* the first of a size connects to the peers */
    outcome = NCCL_CALL(ncclAllReduce, data, data, count, nccl_type_of(self->shared->type),
                        NCCL_OP_SUM, own->comm, own->sums);
    return outcome == STATUS_OK ? CUDA_CALL(cuEventRecord, next->reduced, own->sums) : outcome;
}

static status nccl_end(endpoint *self) {
    nccl_endpoint *own = (nccl_endpoint *)self;
    if (own->sums == own->products)
        return STATUS_OK;
    return CUDA_CALL(cuStreamWaitEvent, own->products, newest_flight(own)->reduced, 0);
}

static status seconds_between(CUevent first, CUevent second, double *seconds) {
    float milliseconds = 0;
    status outcome = CUDA_CALL(cuEventElapsedTime, &milliseconds, first, second);
    *seconds = milliseconds * 1e-3;
    return outcome;
}

static status nccl_wait(endpoint *self, iteration_times *newest) {
    nccl_endpoint *own = (nccl_endpoint *)self;
    const flight *last = newest_flight(own);
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && own->landed < own->queued)
        outcome = land_oldest(own);
    if (outcome == STATUS_OK)
        outcome = seconds_between(own->started, last->computed, &newest->compute);
    if (outcome == STATUS_OK)
        outcome = seconds_between(last->computed, last->reduced, &newest->remainder);
    return outcome;
}

static void event_destroy(CUevent event, status_keeper *first) {
    if (event)
        status_keep(first, CUDA_CALL(cuEventDestroy, event));
}

static status nccl_close(endpoint *self) {
    nccl_endpoint *own = (nccl_endpoint *)self;
    status_keeper first = {0};
    if (own->comm && rank_status_raised(self->slot->statuses))
        status_keep(&first, NCCL_CALL(ncclCommAbort, own->comm));
    else if (own->comm)
        status_keep(&first, NCCL_CALL(ncclCommDestroy, own->comm));
    if (own->sums != own->products)
        status_keep(&first, CUDA_CALL(cuStreamDestroy, own->sums));
    for (size_t i = 0; i < MOST_IN_FLIGHT; i++) {
        event_destroy(own->flights[i].reduced, &first);
        event_destroy(own->flights[i].computed, &first);
    }
    status_keep(&first, self->stream->device->ops->close_stream(own->idle));
    event_destroy(own->ping, &first);
    event_destroy(own->started, &first);
    free(own);
    return status_kept(&first);
}

const collective_ops nccl_collective = {
    .name = "nccl",
    .create = nccl_create,
    .open = nccl_open,
    .connect = nccl_connect,
    .begin = nccl_begin,
    .sum = nccl_sum,
    .end = nccl_end,
    .wait = nccl_wait,
    .close = nccl_close,
};

status nccl_probe(char **description) {
    status outcome = nccl_library_load();
    if (outcome == STATUS_OK)
        *description = xformat("%s, %s", nccl.version, nccl.path ? nccl.path : "libnccl.so.2");
    return outcome;
}
