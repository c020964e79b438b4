/* Runs a kernel on the host. Any word of its arguments that is a device address is taken for a
 * pointer, and turned into the address of the bytes behind it. */
#include "core/cells.h"
#include "core/memo.h"
#include "driver/memtest.h"
#include "driver/module.h"

#include <stdlib.h>
#include <string.h>

enum { ARGUMENT_WORDS = 512, MAX_POINTERS = 16, THREADS_TO_RUN = 2048, REPEAT_SLOTS = 64 };

typedef struct launch_task {
    task header;
    const kernel *kernel;
    kernel_run geometry;
    uint64_t words[]; /* the arguments, each starting a new word */
} launch_task;

/* The memory that a launch can reach. */
typedef struct reach {
    block *blocks[MAX_POINTERS];
    size_t count;
    double bytes;
    bool pinned;
} reach;

/* A launch that left its memory as it found it would do so again, and need not be run. */
typedef struct repeat {
    uint64_t key, versions, contents, streamed;
    int runs;
    bool settled;
} repeat;

static repeat repeats[REPEAT_SLOTS];

void kernel_misaligned(void) {
    sim_violation("a kernel streams at an address that is not a multiple of 16");
}

static size_t words_for(size_t bytes) {
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static uint64_t pointer_translate(uint64_t address, const gpu *runner, const char *name,
                                  reach *reached) {
    block *found = memory_find(address);
    if (!found) /* a pointer to the end is a pointer too */
        found = memory_need(address - 1, 1, name);
    const gpu *owner = found->header.owner;
    if (owner != runner && !runner->peer_enabled[owner->index])
        sim_violation("%s on GPU %d points into GPU %d", name, runner->index, owner->index);
    if (reached->count == MAX_POINTERS)
        sim_violation("%s has over %d pointers", name, MAX_POINTERS);
    size_t offset = address - found->address;
    reached->blocks[reached->count++] = found;
    reached->bytes += (double)(found->bytes - offset);
    return (uintptr_t)found->data + offset;
}

static reach launch_translate(launch_task *self, const gpu *runner) {
    reach reached = {0};
    for (size_t i = 0; i < words_for(self->header.bytes - sizeof *self); i++)
        if (memory_is_device(self->words[i]))
            self->words[i] =
                pointer_translate(self->words[i], runner, self->kernel->name, &reached);
        else if (memory_find(self->words[i]))
            reached.pinned = true;
    return reached;
}

static uint64_t reach_hash(const reach *self, bool of_contents) {
    uint64_t hash = 0;
    for (size_t i = 0; i < self->count; i++) {
        const block *each = self->blocks[i];
        hash = of_contents ? memo_hash(hash, each->data, each->bytes)
                           : memo_hash(hash, &each->version, sizeof each->version);
    }
    return hash;
}

static void launch_execute(launch_task *self, const reach *reached, double now) {
    const kernel *code = self->kernel;
    void *arguments[KERNEL_MAX_ARGUMENTS];
    for (size_t i = 0, at = 0; i < code->argument_count; at += words_for(code->argument_sizes[i++]))
        arguments[i] = self->words + at;
    self->geometry.nanoseconds = (uint64_t)((now + 1) * 1e9);
    if (!reached->count || !memtest_run_large(code, reached->blocks[0], &self->geometry, arguments))
        code->run(&self->geometry, arguments);
    memory_note_change(); /* it may have written pinned memory too */
    for (size_t i = 0; i < reached->count; i++) {
        memory_write(reached->blocks[i]->address, reached->blocks[i]->bytes, code->name);
        memory_check_fence(reached->blocks[i], code->name);
    }
}

static void launch_execute_unless_settled(launch_task *self, const reach *reached, double now) {
    uint64_t key = memo_hash(0, &self->kernel, self->header.bytes - offsetof(launch_task, kernel));
    repeat *seen = &repeats[key % REPEAT_SLOTS];
    if (seen->key != key || seen->versions != reach_hash(reached, false))
        *seen = (repeat){.key = key};
    if (seen->settled) {
        self->geometry.streamed = seen->streamed;
        return;
    }
    launch_execute(self, reached, now);
    seen->versions = reach_hash(reached, false);
    seen->streamed = self->geometry.streamed;
    seen->runs++;
    if ((seen->runs == 2 || seen->runs == 3) && !reached->pinned && !self->geometry.watched) {
        uint64_t contents = reach_hash(reached, true);
        seen->settled = seen->runs == 3 && contents == seen->contents;
        seen->contents = contents;
    }
}

/* Faulty memory may answer differently each time, so no launch on it is taken for settled. */
static void launch_execute_on(launch_task *self, const reach *reached, const queue *on) {
    cell_faults faults;
    if (!cell_faults_read(&faults, on->header.owner)) {
        launch_execute_unless_settled(self, reached, on->time);
        return;
    }
    self->geometry.faulty_access = cell_faults_access;
    self->geometry.faults = &faults;
    launch_execute(self, reached, on->time);
    self->geometry.faults = NULL;
}

static bool launch_has_fault(const launch_task *self, gpu *runner, const char *fault) {
    return gpu_text_is(runner, "kernel_fault", fault) &&
           strstr(self->kernel->name, json_string_value(gpu_value(runner, "kernel_fault_in"))) &&
           gpu_fault_is_due(runner);
}

static bool launch_run(task *work, queue *on) {
    launch_task *self = (launch_task *)work;
    gpu *runner = on->header.owner;
    gpu_tally(runner, TALLY_KERNEL, 1);
    if (launch_has_fault(self, runner, "illegal")) {
        runner->sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
        sim_excuse_leaks();
        return true;
    }
    reach reached = launch_translate(self, runner);
    if (!launch_has_fault(self, runner, "nothing"))
        launch_execute_on(self, &reached, on);
    const kernel_run *ran = &self->geometry;
    double bytes = ran->streamed ? (double)ran->streamed : reached.bytes;
    queue_spend(on, work, ENGINE_SM,
                ran->watched ? (double)ran->watched * 1e-9
                             : bytes / gpu_memory_bytes_per_second(runner));
    return true;
}

static bool geometry_is_valid(const kernel_run *run) {
    const unsigned *grid = run->grid, *size = run->block;
    double threads = (double)size[0] * size[1] * size[2];
    return threads >= 1 && threads <= MAX_BLOCK_THREADS && size[2] <= 64 && grid[0] && grid[1] &&
           grid[2] && grid[0] <= INT32_MAX && grid[1] <= UINT16_MAX && grid[2] <= UINT16_MAX;
}

/* Halves the grid's longest side until few threads are left. */
static void geometry_shrink(kernel_run *run) {
    unsigned *grid = run->grid;
    double block_threads = (double)run->block[0] * run->block[1] * run->block[2];
    while (block_threads * grid[0] * grid[1] * grid[2] > THREADS_TO_RUN) {
        unsigned *longest = grid[0] > grid[1] ? &grid[0] : &grid[1];
        if (grid[2] > *longest)
            longest = &grid[2];
        *longest = (*longest + 1) / 2;
    }
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
    SIM_LOCKED;
    CUresult error = driver_enter_context(__func__);
    if (error)
        return error;
    const kernel *code = module_kernel(handle, __func__);
    kernel_run geometry = {.grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z}};
    if (shared_bytes || extra)
        sim_violation("%s: shared memory and packed arguments are not simulated", code->name);
    if (!geometry_is_valid(&geometry))
        return CUDA_ERROR_INVALID_VALUE;
    geometry_shrink(&geometry);
    size_t words = 0;
    for (size_t i = 0; i < code->argument_count; i++)
        words += words_for(code->argument_sizes[i]);
    if (words > ARGUMENT_WORDS)
        sim_violation("%s: the arguments take over 4 KiB", code->name);
    size_t bytes = sizeof(launch_task) + words * sizeof(uint64_t);
    launch_task *self = sim_allocate(bytes);
    *self = (launch_task){{.run = launch_run, .bytes = bytes}, code, geometry};
    for (size_t i = 0, at = 0; i < code->argument_count; at += words_for(code->argument_sizes[i++]))
        memcpy(self->words + at, arguments[i], code->argument_sizes[i]);
    queue_submit(queue_of(stream, __func__), &self->header);
    free(self);
    return CUDA_SUCCESS;
}
