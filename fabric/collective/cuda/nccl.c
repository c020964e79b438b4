/* NCCL's collectives. Each GPU has its own thread and communicator, whether its peers are in this
 * process or in others. A failed collective never ends, so nothing here waits for a stream. It
 * polls events instead, which also show whether a GPU is working or waiting for the others. */
#include "fabric/collective/cuda/nccl.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "device/cuda/gpu.h"
#include "fabric/collective/cuda/nccl_batch.h"
#include "fabric/collective/cuda/nccl_log.h"
#include "fabric/job/job.h"
#include "thread/backoff.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* This many queued collectives keep the GPU busy, and are too few to fill its queue and block. */
enum { MOST_IN_FLIGHT = 32 };
/* The driver clamps this to the highest priority. Without it, work that fills the GPU would keep an
 * overlapped collective from starting. */
enum { COLLECTIVE_PRIORITY = -100 };

/* A GPU that waits in a collective is pinged this often, and has this long to answer. */
#define PING_SECONDS 0.2

typedef struct nccl_communicator {
    communicator base;
    nccl_id id;
} nccl_communicator;

/* These are recorded before and after one collective. */
typedef struct event_pair {
    CUevent ready, reduced;
} event_pair;

typedef struct nccl_endpoint {
    endpoint base;
    nccl_comm comm;
    CUstream work, collectives; /* these are one stream, unless collectives overlap the work */
    CUevent started;
    stream *idle; /* for pings */
    CUevent ping;
    event_pair events[MOST_IN_FLIGHT]; /* a ring */
    size_t queued, finished;
    const char *awaited; /* names what was queued, in the message about its failure */
} nccl_endpoint;

static void describe(result *notes) {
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
    nccl_log_restore(variables);
    props_set(notes->details, "nccl_environment", variables);
}

static status environment_check(void) {
    const char *blocking = getenv("NCCL_COMM_BLOCKING");
    if (blocking && strcmp(blocking, "0") == 0)
        return fail(STATUS_FAILED, "NCCL_COMM_BLOCKING=0 lets an all-reduce start after its timer "
                                   "has stopped; unset it");
    return STATUS_OK;
}

static int first_member(const communicator *form) {
    return form->members ? form->members[0] : 0;
}

/* Gives every member of a communicator the id that its first member has made. */
static status id_share(const communicator *form, nccl_id *id) {
    json_t *own = json_array(), *all = NULL;
    for (size_t i = 0; job_rank() == first_member(form) && i < sizeof id->bytes; i++)
        list_add(own, json_integer(id->bytes[i]));
    status outcome = job_gather(own, &all);
    const json_t *bytes = json_array_get(all, (size_t)first_member(form));
    for (size_t i = 0; i < sizeof id->bytes; i++)
        id->bytes[i] = (unsigned char)json_integer_value(json_array_get(bytes, i));
    json_decref(all);
    return outcome;
}

static status nccl_create(const communicator *form, result *notes, communicator **created) {
    nccl_id id = {0};
    status outcome = environment_check();
    if (outcome == STATUS_OK)
        outcome = nccl_library_load();
    if (outcome == STATUS_OK && job_rank() == first_member(form))
        outcome = NCCL_CALL(ncclGetUniqueId, &id);
    outcome = job_agree(outcome);
    if (outcome == STATUS_OK)
        outcome = id_share(form, &id);
    if (outcome != STATUS_OK)
        return outcome;
    describe(notes);
    nccl_communicator *self = xmalloc(sizeof *self);
    *self = (nccl_communicator){*form, id};
    snprintf(self->base.library, sizeof self->base.library, "NCCL %s", nccl.version);
    *created = &self->base;
    return STATUS_OK;
}

static status nccl_open(const endpoint *form, endpoint **opened) {
    nccl_endpoint *self = xcalloc(1, sizeof *self);
    self->base = *form;
    self->work = self->collectives = cuda_stream_handle(form->stream);
    *opened = &self->base;
    status outcome = CUDA_CALL(cuEventCreate, &self->started, CU_EVENT_DEFAULT);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuEventCreate, &self->ping, CU_EVENT_DEFAULT);
    if (outcome == STATUS_OK)
        outcome = form->stream->device->ops->open_stream(form->stream->device, &self->idle);
    for (size_t i = 0; i < MOST_IN_FLIGHT && outcome == STATUS_OK; i++) {
        outcome = CUDA_CALL(cuEventCreate, &self->events[i].ready, CU_EVENT_DEFAULT);
        if (outcome == STATUS_OK)
            outcome = CUDA_CALL(cuEventCreate, &self->events[i].reduced, CU_EVENT_DEFAULT);
    }
    if (outcome != STATUS_OK || !form->shared->overlapped)
        return outcome;
    CUstream own = NULL;
    outcome =
        CUDA_CALL(cuStreamCreateWithPriority, &own, CU_STREAM_NON_BLOCKING, COLLECTIVE_PRIORITY);
    if (outcome == STATUS_OK)
        self->collectives = own;
    return outcome;
}

static status nccl_connect(endpoint *self) {
    const nccl_communicator *shared = (nccl_communicator *)self->shared;
    nccl_comm comm = NULL;
    rank_slot_wait(self->slot, "starting NCCL");
    status outcome = NCCL_CALL(ncclCommInitRank, &comm, shared->base.size, shared->id,
                               communicator_rank(&shared->base, self->slot->rank));
    if (outcome == STATUS_OK)
        ((nccl_endpoint *)self)->comm = comm;
    return outcome;
}

/* In a stuck collective every GPU looks alike. Only a hung one also fails to reach an event on an
 * idle stream. */
static status ping(const nccl_endpoint *self, bool *pending) {
    const rank_slot *own = self->base.slot;
    CUresult code = *pending ? cuda_driver.cuEventQuery(self->ping) : CUDA_SUCCESS;
    if (code == CUDA_ERROR_NOT_READY) /* a driver may send work only once it is asked about it */
        code = cuda_driver.cuEventQuery(self->ping);
    rank_status_report_unresponsive(own->statuses, own->rank, code == CUDA_ERROR_NOT_READY);
    if (code != CUDA_SUCCESS)
        return code == CUDA_ERROR_NOT_READY ? STATUS_OK : cuda_check(code, "cuEventQuery");
    *pending = true;
    return CUDA_CALL(cuEventRecord, self->ping, cuda_stream_handle(self->idle));
}

/* NCCL reports the errors of its network, such as exhausted retries, with these codes. */
enum { NCCL_SYSTEM_ERROR = 2, NCCL_REMOTE_ERROR = 6 };

static status event_await(const nccl_endpoint *self, CUevent event, bool pings) {
    bool pending = false;
    for (double since = clock_now(), pinged = since;; backoff_pause(BACKOFF_USUAL, since)) {
        CUresult code = cuda_driver.cuEventQuery(event);
        if (code != CUDA_ERROR_NOT_READY)
            return cuda_check(code, "cuEventQuery");
        int trouble = 0;
        status outcome = NCCL_CALL(ncclCommGetAsyncError, self->comm, &trouble);
        if (trouble == NCCL_SYSTEM_ERROR || trouble == NCCL_REMOTE_ERROR)
            rank_status_report_network_error(self->base.slot->statuses, self->base.slot->rank);
        if (outcome == STATUS_OK)
            outcome = nccl_check(trouble, self->awaited);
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

static status finish_oldest(nccl_endpoint *self) {
    const event_pair *oldest = &self->events[self->finished++ % MOST_IN_FLIGHT];
    rank_slot_work(self->base.slot, self->base.work_step);
    status outcome = event_await(self, oldest->ready, false);
    if (outcome != STATUS_OK)
        return outcome;
    rank_slot_wait(self->base.slot, STEP_REDUCING);
    return event_await(self, oldest->reduced, true);
}

static const event_pair *newest_events(const nccl_endpoint *self) {
    return &self->events[(self->queued - 1) % MOST_IN_FLIGHT];
}

static status nccl_begin(endpoint *self) {
    nccl_endpoint *own = (nccl_endpoint *)self;
    return CUDA_CALL(cuEventRecord, own->started, own->work);
}

static status nccl_all_reduce(endpoint *self, collective_buffer buffer) {
    nccl_endpoint *own = (nccl_endpoint *)self;
    if (!nccl_type_of(buffer.type))
        return fail(STATUS_UNSUPPORTED, "NCCL cannot sum %s", dtype_name(buffer.type));
    status outcome = own->queued - own->finished == MOST_IN_FLIGHT ? finish_oldest(own) : STATUS_OK;
    const event_pair *next = &own->events[own->queued++ % MOST_IN_FLIGHT];
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuEventRecord, next->ready, own->work);
    if (outcome == STATUS_OK && own->collectives != own->work)
        outcome = CUDA_CALL(cuStreamWaitEvent, own->collectives, next->ready, 0);
    if (outcome != STATUS_OK)
        return outcome;
    own->awaited = "ncclAllReduce";
    /* The first collective of each size connects to the peers, and so waits for them. */
    rank_slot_wait(self->slot, STEP_REDUCING);
    outcome = NCCL_CALL(ncclAllReduce, buffer.data, buffer.data, buffer.count,
                        nccl_type_of(buffer.type), NCCL_OP_SUM, own->comm, own->collectives);
    return outcome == STATUS_OK ? CUDA_CALL(cuEventRecord, next->reduced, own->collectives)
                                : outcome;
}

static status nccl_end(endpoint *self) {
    nccl_endpoint *own = (nccl_endpoint *)self;
    if (own->collectives == own->work)
        return STATUS_OK;
    return CUDA_CALL(cuStreamWaitEvent, own->work, newest_events(own)->reduced, 0);
}

static status seconds_between(CUevent first, CUevent second, double *seconds) {
    float milliseconds = 0;
    status outcome = CUDA_CALL(cuEventElapsedTime, &milliseconds, first, second);
    *seconds = milliseconds * 1e-3;
    return outcome;
}

static status nccl_wait(endpoint *self, iteration_times *newest) {
    nccl_endpoint *own = (nccl_endpoint *)self;
    const event_pair *last = newest_events(own);
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && own->finished < own->queued)
        outcome = finish_oldest(own);
    if (outcome == STATUS_OK)
        outcome = seconds_between(own->started, last->ready, &newest->work);
    if (outcome == STATUS_OK)
        outcome = seconds_between(last->ready, last->reduced, &newest->remainder);
    return outcome;
}

/* All is queued before anything is awaited, so the host launches the batch while the meeting runs,
 * and the GPU does not start the timer and then stand idle. */
static status nccl_time(endpoint *self, const collective_batch *meeting,
                        const collective_batch *batch, double *seconds) {
    nccl_endpoint *own = (nccl_endpoint *)self;
    const operation_facts *facts = operation_facts_of(batch->op);
    CUevent ended = own->events[0].reduced;
    own->awaited = facts->title;
    rank_slot_wait(self->slot, facts->step);
    status outcome = nccl_batch_queue(meeting, own->comm, self->shared->size, own->work);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuEventRecord, own->started, own->work);
    if (outcome == STATUS_OK)
        outcome = nccl_batch_queue(batch, own->comm, self->shared->size, own->work);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuEventRecord, ended, own->work);
    if (outcome == STATUS_OK)
        outcome = event_await(own, ended, true);
    return outcome == STATUS_OK ? seconds_between(own->started, ended, seconds) : outcome;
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
    if (own->collectives != own->work)
        status_keep(&first, CUDA_CALL(cuStreamDestroy, own->collectives));
    for (size_t i = 0; i < MOST_IN_FLIGHT; i++) {
        event_destroy(own->events[i].reduced, &first);
        event_destroy(own->events[i].ready, &first);
    }
    status_keep(&first, self->stream->device->ops->close_stream(own->idle));
    event_destroy(own->ping, &first);
    event_destroy(own->started, &first);
    free(own);
    return status_kept(&first);
}

static void nccl_list_transports(const transport_evidence *seen, json_t *names) {
    (void)seen;
    nccl_log_read(names);
}

const collective_ops nccl_collective = {
    .name = "nccl",
    .sockets = "NET/Socket",
    .sockets_remedy = "see NCCL_IB_DISABLE, NCCL_IB_HCA and NCCL_NET, and that libibverbs and "
                      "/dev/infiniband are there; NCCL_DEBUG=INFO gives the reason",
    .list_transports = nccl_list_transports,
    .create = nccl_create,
    .open = nccl_open,
    .connect = nccl_connect,
    .begin = nccl_begin,
    .all_reduce = nccl_all_reduce,
    .end = nccl_end,
    .wait = nccl_wait,
    .time = nccl_time,
    .close = nccl_close,
};

status nccl_probe(char **description) {
    status outcome = nccl_library_load();
    if (outcome == STATUS_OK)
        *description = xformat("%s, %s", nccl.version, nccl.path ? nccl.path : "libnccl.so.2");
    return outcome;
}
