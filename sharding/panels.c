#include "sharding/panels.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "sharding/split.h"

#include <stdlib.h>

/* Returns the operands with A and C advanced to this row. */
static gemm_operands operands_from(const workload *product, size_t row) {
    gemm_call call = gemm_call_of(&product->problem);
    gemm_operands operands = product->operands;
    operands.a += row * (call.trans_a ? 1 : call.lda) * dtype_size(call.type);
    operands.c = (char *)operands.c + row * call.ldc * dtype_size(call.out_type);
    return operands;
}

static status plan_prepare(const workload *product, size_t row, size_t rows, result *notes,
                           engine_plan **prepared) {
    engine_request request = {
        .call = gemm_call_of(&product->problem),
        .stream = product->stream,
        .threads = product->threads,
        .one_by_one = true,
        .params = product->spec->params,
        .settings = product->spec->settings,
    };
    request.call.m = rows;
    double extra_bytes = 0;
    status outcome = product->engine->check(&request, &extra_bytes);
    if (outcome == STATUS_OK)
        outcome = device_check_room(product->stream->device, extra_bytes);
    request.operands = operands_from(product, row);
    return outcome == STATUS_OK ? product->engine->prepare(&request, notes, prepared) : outcome;
}

static status panel_plan_open(panel_plan *self, const workload *product, size_t row, size_t rows,
                              int parts, result *notes) {
    self->rows = rows;
    self->parts = (int)size_min((size_t)parts, rows);
    self->plans = xcalloc((size_t)self->parts, sizeof *self->plans);
    status outcome = STATUS_OK;
    for (int part = 0; part < self->parts && outcome == STATUS_OK; part++) {
        size_t first = share_start(rows, part, self->parts);
        outcome =
            plan_prepare(product, row + first, share_start(rows, part + 1, self->parts) - first,
                         notes, &self->plans[part]);
    }
    return outcome;
}

status panels_open(panel_set *self, workload *product, int wanted, int parts, result *notes) {
    size_t m = product->problem.m, rows = split_panel_rows(m, wanted);
    engine_plan *whole = product->plan;
    product->plan = NULL;
    *self = (panel_set){
        .product = product, .count = size_divide_up(m, rows), .accumulator = whole->accumulator};
    if (self->count == 1 && parts == 1) {
        self->last = (panel_plan){m, 1, xcalloc(1, sizeof *self->last.plans)};
        self->last.plans[0] = whole;
        return STATUS_OK;
    }
    status outcome = product->engine->release(whole);
    if (outcome == STATUS_OK && parts > 1) {
        self->part_outcomes = xcalloc((size_t)parts, sizeof *self->part_outcomes);
        outcome = pool_create(parts, &self->pool);
    }
    /* An algorithm is chosen for its pointers' alignment, and the second panel's is the worst. */
    if (outcome == STATUS_OK && self->count > 1)
        outcome =
            panel_plan_open(&self->full, product, self->count > 2 ? rows : 0, rows, parts, notes);
    size_t last_row = (self->count - 1) * rows;
    if (outcome == STATUS_OK)
        outcome = panel_plan_open(&self->last, product, last_row, m - last_row, parts, notes);
    return outcome;
}

static void panel_plan_close(panel_plan *self, status_keeper *first) {
    for (int part = 0; part < self->parts; part++)
        if (self->plans[part])
            status_keep(first, self->plans[part]->engine->release(self->plans[part]));
    free(self->plans);
}

status panels_close(panel_set *self) {
    if (!self->product)
        return STATUS_OK;
    stream *queue = self->product->stream;
    status_keeper first = {0};
    status_keep(&first, queue->device->ops->wait(queue));
    panel_plan_close(&self->last, &first);
    panel_plan_close(&self->full, &first);
    pool_destroy(self->pool);
    free(self->part_outcomes);
    *self = (panel_set){0};
    return status_kept(&first);
}

static const panel_plan *plan_of(const panel_set *self, size_t index) {
    return index + 1 == self->count ? &self->last : &self->full;
}

static status part_multiply(const panel_set *self, size_t index, int part) {
    const panel_plan *plan = plan_of(self, index);
    if (part >= plan->parts)
        return STATUS_OK;
    const workload *product = self->product;
    gemm_operands at = operands_from(product, index * self->full.rows +
                                                  share_start(plan->rows, part, plan->parts));
    return product->engine->multiply(plan->plans[part], at.a + product->next_copy * at.a_stride,
                                     at.b + product->next_copy * at.b_stride, at.c);
}

typedef struct panel_job {
    const panel_set *panels;
    size_t index;
} panel_job;

static void part_job(void *argument, int part, int parts) {
    (void)parts;
    const panel_job *job = argument;
    status_keep(&job->panels->part_outcomes[part], part_multiply(job->panels, job->index, part));
}

static status parts_multiply(panel_set *self, size_t index) {
    pool_run(self->pool, part_job, &(panel_job){self, index});
    status outcome = STATUS_OK;
    for (int part = 0; part < pool_size(self->pool) && outcome == STATUS_OK; part++)
        outcome = status_kept(&self->part_outcomes[part]);
    return outcome;
}

status panels_multiply(panel_set *self, size_t index) {
    status outcome = self->pool ? parts_multiply(self, index) : part_multiply(self, index, 0);
    if (index + 1 == self->count)
        self->product->next_copy = (self->product->next_copy + 1) % self->product->operands.copies;
    return outcome;
}

collective_buffer panels_output(const panel_set *self, size_t index) {
    const gemm_problem *problem = &self->product->problem;
    return (collective_buffer){
        .data = operands_from(self->product, index * self->full.rows).c,
        .count = plan_of(self, index)->rows * problem->n,
        .type = problem->out_type,
    };
}
