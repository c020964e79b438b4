/* The engine that multiplies with a CBLAS library. If the library has no routine for a 16-bit type,
 * every product first widens both operands to f32, and that time is measured too. */
#include "gemm/engines/engine.h"

#include "base/alloc.h"
#include "base/convert.h"
#include "base/library.h"
#include "base/sizes.h"
#include "gemm/engines/blas/library.h"
#include "thread/pool.h"

#include <stdlib.h>

enum { ROW_MAJOR = 101, NO_TRANSPOSE = 111, TRANSPOSE = 112, MIN_ELEMENTS_PER_THREAD = 1 << 17 };

/* An operand and its dense f32 copy. */
typedef struct widened {
    const uint16_t *from;
    size_t rows, columns, stride;
    void *to;
} widened;

typedef struct blas_plan {
    engine_plan base;
    blas_library library;
    gemm_call call;
    device *cpu;
    widened operands[2];
    thread_pool *widening_pool; /* NULL if the library has a routine for the type */
} blas_plan;

static bool is_16_bit(dtype type) {
    return type == DTYPE_F16 || type == DTYPE_BF16;
}

static status blas_check(const engine_request *request, double *extra_bytes) {
    const gemm_call *call = &request->call;
    if (!is_16_bit(call->type) && call->type != DTYPE_F32 && call->type != DTYPE_F64)
        return fail(STATUS_UNSUPPORTED, "a BLAS on the CPU has no %s product",
                    dtype_name(call->type));
    blas_library library;
    status outcome = blas_library_open(props_text(request->settings, SETTING_BLAS), &library);
    if (outcome != STATUS_OK)
        return outcome;
    bool has_routine = blas_has_routine(&library, call->type);
    if (!has_routine && !(is_16_bit(call->type) && library.sgemm))
        return fail(STATUS_FAILED, "%s lacks %s", library.name,
                    call->type == DTYPE_F64 ? "cblas_dgemm" : "cblas_sgemm");
    *extra_bytes = has_routine ? 0 : (double)(call->m + call->n) * (double)call->k * sizeof(float);
    return STATUS_OK;
}

static void describe(const blas_plan *self, int asked, result *notes) {
    free(notes->library);
    notes->library = blas_title(&self->library);
    blas_check_kernel(&self->library, notes);
    int threads = blas_set_threads(&self->library, asked);
    props_set(notes->details, "library_threads", threads ? json_integer(threads) : json_null());
    if (threads == 0)
        result_label(notes, "library's own thread count");
    else if (threads != asked) {
        result_warn(notes,
                    "%s runs %d of the %d threads asked for: install its threaded build, or "
                    "one made for more cores",
                    self->library.name, threads, asked);
        if (json_object_get(notes->params, KEY_THREADS))
            props_set_int(notes->params, KEY_THREADS, threads);
    }
}

static status prepare_widening(blas_plan *self, int threads) {
    const gemm_call *call = &self->call;
    self->operands[0] = (widened){.rows = call->trans_a ? call->k : call->m,
                                  .columns = call->trans_a ? call->m : call->k,
                                  .stride = call->lda};
    self->operands[1] = (widened){.rows = call->trans_b ? call->n : call->k,
                                  .columns = call->trans_b ? call->k : call->n,
                                  .stride = call->ldb};
    size_t useful_threads = 1 + (call->m + call->n) * call->k / MIN_ELEMENTS_PER_THREAD;
    status outcome =
        pool_create((int)size_min((size_t)threads, useful_threads), &self->widening_pool);
    for (int i = 0; i < 2 && outcome == STATUS_OK; i++) {
        widened *operand = &self->operands[i];
        size_t bytes = operand->rows * operand->columns * sizeof(float);
        outcome = self->cpu->ops->allocate(self->cpu, bytes, &operand->to);
        if (outcome == STATUS_OK)
            memset(operand->to, 0, bytes); /* This keeps the page faults out of the timing. */
    }
    return outcome;
}

static status blas_release(engine_plan *prepared) {
    blas_plan *self = (blas_plan *)prepared;
    status_keeper first = {0};
    for (int i = 0; i < 2; i++)
        status_keep(&first, self->cpu->ops->release(self->cpu, self->operands[i].to));
    pool_destroy(self->widening_pool);
    free(self);
    return status_kept(&first);
}

static status blas_prepare(const engine_request *request, result *notes, engine_plan **prepared) {
    blas_plan *self = xcalloc(1, sizeof *self);
    self->base = (engine_plan){&blas_engine, ACCUMULATOR_ROUNDED};
    self->call = request->call;
    self->cpu = request->stream->device;
    status outcome = blas_library_open(props_text(request->settings, SETTING_BLAS), &self->library);
    if (outcome == STATUS_OK && !blas_has_routine(&self->library, self->call.type)) {
        result_label(notes, "widened to f32");
        outcome = prepare_widening(self, request->threads);
    }
    if (outcome != STATUS_OK) {
        status_keeper first = {0};
        status_keep(&first, outcome);
        status_keep(&first, blas_release(&self->base));
        return status_kept(&first);
    }
    describe(self, request->threads, notes);
    *prepared = &self->base;
    return STATUS_OK;
}

static void widen_share(void *argument, int thread_index, int thread_count) {
    const blas_plan *self = argument;
    for (int i = 0; i < 2; i++) {
        const widened *operand = &self->operands[i];
        size_t total = operand->rows * operand->columns,
               end = share_start(total, thread_index + 1, thread_count);
        /* An operand without gaps between its rows is converted as one long row. */
        size_t width = operand->stride == operand->columns ? total : operand->columns;
        for (size_t at = share_start(total, thread_index, thread_count), count; at < end;
             at += count) {
            count = size_min(end - at, width - at % width);
            convert_widen(self->call.type,
                          operand->from + at / width * operand->stride + at % width,
                          (float *)operand->to + at, count);
        }
    }
}

static status blas_multiply(engine_plan *prepared, const void *a, const void *b, void *c) {
    blas_plan *self = (blas_plan *)prepared;
    const blas_library *library = &self->library;
    gemm_call call = self->call;
    if (self->widening_pool) {
        self->operands[0].from = a;
        self->operands[1].from = b;
        pool_run(self->widening_pool, widen_share, self);
        a = self->operands[0].to;
        b = self->operands[1].to;
        call.lda = self->operands[0].columns;
        call.ldb = self->operands[1].columns;
        call.type = DTYPE_F32;
    }
    int op_a = call.trans_a ? TRANSPOSE : NO_TRANSPOSE,
        op_b = call.trans_b ? TRANSPOSE : NO_TRANSPOSE;
    long m = (long)call.m, n = (long)call.n, k = (long)call.k;
    long lda = (long)call.lda, ldb = (long)call.ldb, ldc = (long)call.ldc;
    blas_float_gemm *routine = call.type == DTYPE_F16    ? library->shgemm
                               : call.type == DTYPE_BF16 ? library->sbgemm
                                                         : library->sgemm;
    if (call.type == DTYPE_F64)
        library->dgemm(ROW_MAJOR, op_a, op_b, m, n, k, 1, a, lda, b, ldb, 0, c, ldc);
    else
        routine(ROW_MAJOR, op_a, op_b, m, n, k, 1, a, lda, b, ldb, 0, c, ldc);
    return STATUS_OK;
}

static status probe_openblas(char **description) {
    blas_library library;
    status outcome = blas_library_open(NULL, &library);
    if (outcome != STATUS_OK)
        return outcome;
    char *title = blas_title(&library);
    const char *path = library_path((const void *)library.sgemm);
    *description = xformat("%s, %s", title, path ? path : "without cblas_sgemm");
    free(title);
    return STATUS_OK;
}

const engine blas_engine = {
    .name = "blas",
    .library = {.name = "OpenBLAS", .probe = probe_openblas},
    .check = blas_check,
    .prepare = blas_prepare,
    .multiply = blas_multiply,
    .release = blas_release,
};
