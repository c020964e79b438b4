#include "fabric/traffic/payload.h"

#include "base/alloc.h"
#include "fabric/traffic/cuda/payload_kernels.h"

#include <float.h>
#include <inttypes.h>

VECTORISED static status write_on_host(stream *queue, payload_span span) {
    (void)queue;
    payload_span_write(span, 0, 1);
    return STATUS_OK;
}

VECTORISED static status check_on_host(stream *queue, payload_span span, payload_tally *tally) {
    (void)queue;
    *tally = payload_span_check(span, 0, 1);
    return STATUS_OK;
}

/* These only queue their work. The tally is in the device's memory, and starts zeroed. */
static const struct {
    status (*write)(stream *queue, payload_span span);
    status (*check)(stream *queue, payload_span span, payload_tally *tally);
} kernels[] = {
    [VENDOR_CPU] = {write_on_host, check_on_host},
    [VENDOR_CUDA] = {IF_CUDA(cuda_payload_write), IF_CUDA(cuda_payload_check)},
};
REQUIRE_EVERY_VENDOR(kernels);

static payload_span span_of(const payload *self, const float *memory, size_t stride, bool blocks) {
    uint32_t bits = FLT_MANT_DIG;
    for (int64_t terms = 1; terms < self->ranks; terms *= 2)
        bits--;
    return (payload_span){.memory = (payload_word *)memory,
                          .repeats = self->batch.repeats,
                          .stride = stride,
                          .blocks = blocks ? (uint64_t)self->ranks : 1,
                          .count = self->batch.count,
                          .key = self->key,
                          .bits = bits};
}

static payload_span inputs_of(const payload *self) {
    const collective_batch *batch = &self->batch;
    const operation_facts *facts = operation_facts_of(batch->op);
    payload_span span = span_of(self, batch->from, batch->from_stride, facts->sends_blocks);
    span.sender = (uint32_t)self->rank;
    span.part_step = 1;
    span.summed = facts->sums;
    return span;
}

static payload_span outputs_of(const payload *self) {
    const collective_batch *batch = &self->batch;
    const operation_facts *facts = operation_facts_of(batch->op);
    payload_span span = span_of(self, batch->to, batch->to_stride, facts->receives_blocks);
    span.sender = batch->op == OP_SEND_RECEIVE ? (uint32_t)batch->receive_from : 0;
    span.sender_step = 1;
    span.part = facts->sends_blocks ? (uint32_t)self->rank : 0;
    span.summed = facts->sums ? (uint32_t)self->ranks : 0;
    return span;
}

status payload_write(stream *queue, const payload *self) {
    const device *owner = queue->device;
    const collective_batch *batch = &self->batch;
    status outcome = kernels[owner->vendor].write(queue, inputs_of(self));
    if (outcome == STATUS_OK)
        outcome = owner->ops->fill(queue, batch->to, device_poison_byte(DTYPE_F32),
                                   batch->repeats * batch->to_stride * sizeof(float));
    return outcome == STATUS_OK ? owner->ops->wait(queue) : outcome;
}

static status tally_judge(payload_tally tally, payload_span span, int *sender) {
    uint64_t all = payload_elements(span), each = span.blocks * span.count;
    uint64_t bad = all - tally.good, first = all - tally.from_first_bad;
    uint64_t lowest = span.blocks - tally.from_lowest_block;
    *sender = SENDER_UNKNOWN;
    if (!tally.from_first_bad)
        return bad ? fail(STATUS_WRONG, "the checking kernel saw %llu of %" PRIu64 " elements",
                          tally.good, all)
                   : STATUS_OK;
    if (!span.summed)
        *sender =
            lowest + 1 == tally.to_highest_block ? (int)(span.sender + lowest) : SENDER_SEVERAL;
    return fail(STATUS_WRONG,
                "%" PRIu64 " of %" PRIu64 " elements %s wrong, the first at byte %" PRIu64, bad,
                all, bad == 1 ? "is" : "are", first % each * sizeof(float));
}

status payload_check(stream *queue, const payload *self, void *scratch, int *sender) {
    const device *owner = queue->device;
    payload_span span = outputs_of(self);
    payload_tally tally = {0};
    status_keeper first = {0};
    status outcome = owner->ops->fill(queue, scratch, 0, sizeof tally);
    if (outcome == STATUS_OK)
        outcome = kernels[owner->vendor].check(queue, span, scratch);
    if (outcome == STATUS_OK)
        outcome = owner->ops->download(queue, &tally, scratch, sizeof tally);
    status_keep(&first, outcome);
    status_keep(&first, owner->ops->wait(queue));
    return first.first == STATUS_OK ? tally_judge(tally, span, sender) : status_kept(&first);
}
