#include "driver/transfer.h"

#include <stdlib.h>
#include <string.h>

enum { RECENT_COPIES = 32 };

typedef struct copy_task {
    task header;
    transfer shape;
    const char *call;
    gpu *source, *target; /* NULL for the host */
    bool pageable, staged;
} copy_task;

typedef struct fill_task {
    task header;
    transfer shape;
    const char *call;
    uint32_t value;
    size_t size;
} fill_task;

/* Copies whose destination is known to equal their source still. */
static struct {
    transfer shapes[RECENT_COPIES];
    int count;
    uint64_t changes;
} recent;

static size_t span_to(const transfer *shape) {
    return (shape->height - 1) * shape->to_pitch + shape->width;
}

static size_t span_from(const transfer *shape) {
    return (shape->height - 1) * shape->from_pitch + shape->width;
}

static bool overlap(uint64_t one, size_t one_bytes, uint64_t other, size_t other_bytes) {
    return one < other + other_bytes && other < one + one_bytes;
}

static bool recent_has(const transfer *shape) {
    if (recent.changes != memory_changes())
        recent.count = 0;
    for (int i = 0; i < recent.count; i++)
        if (memcmp(&recent.shapes[i], shape, sizeof *shape) == 0)
            return true;
    return false;
}

static void recent_add(const transfer *shape) {
    int kept = 0;
    for (int i = 0; i < recent.count && kept < RECENT_COPIES - 1; i++) {
        const transfer *old = &recent.shapes[i];
        if (!overlap(shape->to, span_to(shape), old->to, span_to(old)) &&
            !overlap(shape->to, span_to(shape), old->from, span_from(old)))
            recent.shapes[kept++] = *old;
    }
    recent.shapes[kept] = *shape;
    recent.count = kept + 1;
    recent.changes = memory_changes();
}

static const char *copy_direction(const copy_task *self) {
    if (!self->source || !self->target)
        return self->source ? "d2h" : self->target ? "h2d" : "h2h";
    return self->source == self->target ? "d2d" : "peer";
}

static bool copy_has_fault(const copy_task *self, const char *fault) {
    gpu *ends[] = {self->source, self->target};
    double bytes = (double)(self->shape.width * self->shape.height);
    for (int i = 0; i < 2; i++)
        if (ends[i] && gpu_text_is(ends[i], "copy_fault", fault) &&
            list_has_text(gpu_value(ends[i], "copy_fault_in"), copy_direction(self)) &&
            bytes >= gpu_number(ends[i], "copy_fault_min_bytes"))
            return gpu_fault_is_due(ends[i]);
    return false;
}

static void copy_move(const copy_task *self) {
    const transfer *shape = &self->shape;
    bool corrupt = copy_has_fault(self, "corrupt") ||
                   (self->source && self->target &&
                    list_has_number(gpu_value(self->source, "corrupt_to"), self->target->index));
    if (copy_has_fault(self, "nothing") || (recent_has(shape) && !corrupt))
        return;
    const unsigned char *from = self->staged
                                    ? (const void *)(self + 1)
                                    : memory_read(shape->from, span_from(shape), self->call);
    unsigned char *to = memory_write(shape->to, span_to(shape), self->call);
    for (size_t row = 0; row < shape->height; row++)
        memcpy(to + row * shape->to_pitch, from + row * shape->from_pitch, shape->width);
    if (corrupt)
        to[shape->height / 2 * shape->to_pitch + shape->width / 2] ^= 0x10;
    else if (!self->staged)
        recent_add(shape);
}

static double slower(double one, double other) {
    return one < other ? one : other;
}

static double copy_bytes_per_second(const copy_task *self, const gpu *driver, engine *which) {
    const gpu *source = self->source, *target = self->target;
    if (!source || !target) {
        *which = source ? ENGINE_DOWNLOAD : ENGINE_UPLOAD;
        const gpu *end = source ? source : target ? target : driver;
        return gpu_link_bytes_per_second(end) / (self->pageable ? 2 : 1);
    }
    if (source == target) {
        *which = ENGINE_SM;
        return gpu_memory_bytes_per_second(source) / 2;
    }
    *which = source == driver ? ENGINE_PEER_OUT : ENGINE_PEER_IN;
    if (source->peer_enabled[target->index] || target->peer_enabled[source->index])
        return 1e9 * slower(gpu_number(source, "peer_gbs"), gpu_number(target, "peer_gbs"));
    return slower(gpu_link_bytes_per_second(source), gpu_link_bytes_per_second(target)) / 2;
}

static bool copy_run(task *work, queue *on) {
    const copy_task *self = (const copy_task *)work;
    gpu *driver = on->header.owner;
    engine which;
    gpu_tally(driver, TALLY_COPY, 1);
    copy_move(self);
    double bytes = (double)(self->shape.width * self->shape.height);
    double seconds = bytes / copy_bytes_per_second(self, driver, &which);
    queue_spend(on, work, which, seconds);
    if (gpu_flag(driver, "timer_early"))
        driver->unseen += 0.99 * seconds;
    return true;
}

static gpu *end_check(uint64_t address, size_t bytes, const char *call, bool *pageable) {
    memory_read(address, bytes, call);
    const block *found = memory_find(address);
    *pageable |= !found;
    return found && memory_is_device(address) ? found->header.owner : NULL;
}

static copy_task copy_of(const transfer *shape, const char *call) {
    copy_task self = {{.run = copy_run, .bytes = sizeof self}, .shape = *shape, .call = call};
    self.source = end_check(shape->from, span_from(shape), call, &self.pageable);
    self.target = end_check(shape->to, span_to(shape), call, &self.pageable);
    if (shape->height == 1 && overlap(shape->to, shape->width, shape->from, shape->width))
        sim_violation("%s: the source and the destination overlap", call);
    return self;
}

void transfer_queue(const transfer *shape, queue *on, const char *call) {
    if (!shape->width || !shape->height)
        return;
    copy_task self = copy_of(shape, call);
    if (on->capturing && self.pageable)
        sim_violation("%s: pageable memory in a capture", call);
    queue_submit(on, &self.header);
}

CUresult transfer_plain(const transfer *shape, const char *call) {
    if (!shape->width || !shape->height)
        return CUDA_SUCCESS;
    queue *on = queue_of(NULL, call);
    copy_task self = copy_of(shape, call);
    if (!self.pageable || !self.target) {
        queue_submit(on, &self.header);
        return self.source && self.target ? CUDA_SUCCESS : (CUresult)queue_wait(on);
    }
    /* From pageable memory, the call returns once the bytes are staged, before they arrive. */
    CUresult error = queue_wait(on);
    if (error)
        return error;
    self.staged = true;
    self.header.bytes += span_from(shape);
    copy_task *staged = sim_allocate(self.header.bytes);
    *staged = self;
    memcpy(staged + 1, memory_read(shape->from, span_from(shape), call), span_from(shape));
    queue_submit(on, &staged->header);
    free(staged);
    return CUDA_SUCCESS;
}

static bool fill_run(task *work, queue *on) {
    const fill_task *self = (const fill_task *)work;
    const transfer *shape = &self->shape;
    unsigned char *to = memory_write(shape->to, span_to(shape), self->call);
    for (size_t row = 0; row < shape->height; row++, to += shape->to_pitch) {
        memset(to, (int)self->value, shape->width);
        for (size_t at = 0; self->size > 1 && at < shape->width; at += self->size)
            memcpy(to + at, &self->value, self->size);
    }
    double bytes = (double)(shape->width * shape->height);
    queue_spend(on, work, ENGINE_SM, bytes / gpu_memory_bytes_per_second(on->header.owner));
    return true;
}

void transfer_fill(const transfer *shape, uint32_t value, size_t size, queue *on,
                   const char *call) {
    if (!shape->width || !shape->height)
        return;
    memory_need_on(on->header.owner, shape->to, span_to(shape), call);
    if (shape->to % size)
        sim_violation("%s: the address is not a multiple of %zu", call, size);
    fill_task self = {{.run = fill_run, .bytes = sizeof self}, *shape, call, value, size};
    queue_submit(on, &self.header);
}
