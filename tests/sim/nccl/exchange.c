/* The sends and receives of one group, as one task. A send ends only when its peer has received
 * it, so two ranks that both send outside a group wait forever, as they may with the real NCCL. */
#include "nccl/operation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct exchange {
    task header;
    int count;
    bool began, takes_part;
    double own_lag, lag;
    double seconds_out, seconds_in; /* The two directions run at the same time. */
    collective parts[];             /* `arrived` says that a part has ended */
} exchange;

static mailbox *mailbox_of(const collective *part) {
    ncclComm_t own = part->communicator;
    return part->kind == SEND ? &own->room->seats[own->rank].to[part->peer]
                              : &own->room->seats[part->peer].to[own->rank];
}

static void exchange_begin(exchange *self, ncclComm_t own, const queue *on) {
    bool leaves_host = false;
    for (int i = 0; i < self->count; i++)
        leaves_host = leaves_host || operation_leaves_host(own, self->parts[i].peer);
    self->began = true;
    self->takes_part = operation_begin(own, leaves_host);
    self->lag = self->own_lag = operation_lag(own, &self->header, on);
    size_t offset = 0;
    for (int i = 0; self->takes_part && i < self->count; i++) {
        const collective *part = &self->parts[i];
        if (part->kind != SEND)
            continue;
        mailbox *box = mailbox_of(part);
        bool is_remote = operation_leaves_host(own, part->peer);
        box->offset = offset;
        box->bytes = operation_input_bytes(part);
        offset += box->bytes;
        if (box->sent != box->taken || offset > WINDOW_BYTES)
            sim_violation("ncclSend: a group this large, or with two sends to one peer, is not "
                          "simulated");
        operation_send(part, own->room->windows[own->rank][OUTBOX] + box->offset, 1, is_remote);
        box->sender_lag = self->own_lag;
        box->bytes_per_second = operation_bytes_per_second(own, is_remote);
        box->sent++;
    }
}

/* What a rank sends to itself takes no link. */
static double seconds_of(const collective *part, const mailbox *box) {
    return part->peer == part->communicator->rank ? 0 : (double)box->bytes / box->bytes_per_second;
}

static bool receive_try(exchange *self, const collective *part) {
    ncclComm_t own = part->communicator;
    mailbox *box = mailbox_of(part);
    if (box->sent == box->taken)
        return false;
    if (box->bytes != operation_output_bytes(part))
        sim_violation("ncclRecv: ranks %d and %d disagree on the size", own->rank, part->peer);
    operation_deliver(part, own->room->windows[part->peer][OUTBOX] + box->offset);
    box->bytes_per_second =
        fmin(box->bytes_per_second,
             operation_bytes_per_second(own, operation_leaves_host(own, part->peer)));
    box->receiver_lag = self->own_lag;
    self->lag = fmax(self->lag, box->sender_lag);
    self->seconds_in += seconds_of(part, box);
    box->taken++;
    return true;
}

static bool send_try(exchange *self, const collective *part) {
    const mailbox *box = mailbox_of(part);
    if (box->sent != box->taken)
        return false;
    self->lag = fmax(self->lag, box->receiver_lag);
    self->seconds_out += seconds_of(part, box);
    return true;
}

static bool exchange_try(exchange *self) {
    bool all = self->takes_part;
    for (int i = 0; self->takes_part && i < self->count; i++) {
        collective *part = &self->parts[i];
        if (!part->arrived)
            part->arrived = part->kind == SEND ? send_try(self, part) : receive_try(self, part);
        all = all && part->arrived;
    }
    return all;
}

static bool exchange_run(task *work, queue *on) {
    exchange *self = (exchange *)work;
    ncclComm_t own = self->parts[0].communicator;
    if (!own->room)
        return true;
    if (!self->began)
        exchange_begin(self, own, on);
    if (!exchange_try(self))
        operation_advance_neighbours(own, false);
    if (!exchange_try(self))
        return false;
    operation_end(own, work, on, self->lag, fmax(self->seconds_out, self->seconds_in));
    return true;
}

void exchange_submit(const collective *asked, int count) {
    size_t bytes = sizeof(exchange) + (size_t)count * sizeof *asked;
    exchange *self = sim_allocate(bytes);
    self->header = (task){.run = exchange_run, .bytes = bytes};
    self->count = count;
    memcpy(self->parts, asked, (size_t)count * sizeof *asked);
    for (int i = 0; i < count; i++)
        if (asked[i].queue != asked->queue)
            sim_violation("%s: a group with several streams is not simulated", asked[i].call);
    operation_submit(asked->communicator, asked->queue, &self->header);
    free(self);
}
