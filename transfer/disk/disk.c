#include "transfer/disk/disk.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "thread/watchdog.h"
#include "transfer/disk/path.h"

#include <stdlib.h>

/* These are three different patterns: the one that the file holds at first, the one that the device
 * writes while warming up, and the one that it writes while timed. */
enum { FILE_DATA, WARM_UP_DATA, TIMED_DATA };

typedef struct disk_state {
    disk_buffers buffers;
    bool write;
    size_t batch;
    disk_move *moves; /* the moves of the current iteration */
    size_t moved;     /* blocks moved since the device was last filled */
    size_t checked;   /* how many of those have been checked, when reading */
} disk_state;

static pattern data_of(const trial *self, int variant) {
    return pattern_create((uint64_t)props_int(self->spec->settings, SETTING_SEED, 1),
                          (uint64_t)variant);
}

/* The file's blocks are used in order. Each pass over the file pairs them with different blocks of
 * the device than the pass before, so that a transfer which does nothing leaves wrong data
 * behind. */
static disk_move nth_move(const disk_buffers *buffers, size_t number) {
    return (disk_move){.in_file = number % buffers->blocks,
                       .on_device = (number + number / buffers->blocks) % buffers->blocks};
}

static void describe_file(const disk_buffers *buffers, size_t block_bytes, result *described) {
    static const char *const media[] = {
        [DISK_DIRECT] = "disk", [DISK_CACHED] = "cache", [DISK_MEMORY] = "memory"};
    props_set_text(described->params, KEY_MEDIUM, media[buffers->file.backing]);
    props_set_text(described->details, "file_system", buffers->file.file_system);
    if (buffers->stride != block_bytes)
        result_label(described, "blocks padded to whole sectors");
    if (buffers->file.backing == DISK_MEMORY) {
        result_label(described, "memory, not a disk");
        result_warn(described,
                    "the folder is on %s, so this shows memory, not a disk; "
                    "point --dir at the disk to be measured",
                    buffers->file.file_system);
    } else if (buffers->file.backing == DISK_CACHED) {
        result_label(described, "page cache, no direct I/O");
        result_warn(described, "the file system refuses or ignores direct I/O, so this shows its "
                               "cache as much as the disk; point --dir at one that has O_DIRECT");
    }
}

/* Fills the device with data if it is the source, and with poison if it is the destination. */
static status fill_device(trial *self, int variant) {
    disk_state *state = self->state;
    state->moved = state->checked = 0;
    return disk_buffers_fill_device(&state->buffers,
                                    state->write ? data_of(self, variant)
                                                 : pattern_poison(data_of(self, FILE_DATA)));
}

static status disk_setup(trial *self) {
    disk_state *state = self->state;
    const json_t *params = self->spec->params, *settings = self->spec->settings;
    size_t block_bytes = (size_t)props_int(params, KEY_BLOCK_BYTES, 0);
    state->write = props_is(params, KEY_DST, DISK_END);
    state->batch = (size_t)props_int(params, KEY_BLOCKS_PER_BATCH, 0);
    self->host_clock = true;
    self->max_batch = 1;
    self->result->work = (double)state->batch * (double)block_bytes;

    status outcome =
        disk_buffers_open(&state->buffers, self->stream, props_text(settings, SETTING_DIR),
                          (size_t)props_int(params, KEY_NUM_BLOCKS, 0), block_bytes);
    if (outcome != STATUS_OK)
        return outcome;
    state->moves = xcalloc(state->batch, sizeof *state->moves);
    watchdog_step("writing the file");
    outcome = disk_buffers_fill_file(&state->buffers, data_of(self, FILE_DATA));
    size_t bounce_blocks =
        size_min((size_t)props_int(settings, SETTING_BOUNCE_BLOCKS, 1), state->batch);
    if (outcome == STATUS_OK)
        outcome = disk_path_open(&state->buffers, props_text(params, KEY_METHOD), bounce_blocks,
                                 self->result);
    if (outcome != STATUS_OK)
        return outcome;
    describe_file(&state->buffers, block_bytes, self->result);
    return fill_device(self, WARM_UP_DATA);
}

static status check_reads(trial *self) {
    disk_state *state = self->state;
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && state->checked < state->moved)
        outcome = disk_buffers_check_device(&state->buffers, data_of(self, FILE_DATA),
                                            nth_move(&state->buffers, state->checked++));
    return outcome;
}

static status disk_reset(trial *self) {
    disk_state *state = self->state;
    status outcome = state->write ? STATUS_OK : check_reads(self);
    return outcome == STATUS_OK ? fill_device(self, TIMED_DATA) : outcome;
}

/* Every read is checked, but the check is put off until the next batch could overwrite the block,
 * so that the disk is seldom idle. */
static status make_room_for_reads(trial *self) {
    disk_state *state = self->state;
    size_t blocks = state->buffers.blocks;
    /* A single block always gets the same data, so it is poisoned before each read. */
    if (blocks == 1)
        return disk_reset(self);
    /* Each new pass over the file skips one of the device's blocks. */
    size_t room = state->checked % blocks == 0 ? blocks : blocks - 1;
    return state->moved - state->checked + state->batch > room ? check_reads(self) : STATUS_OK;
}

static status disk_before_sample(trial *self, int64_t iterations) {
    (void)iterations;
    disk_state *state = self->state;
    status outcome = state->write ? STATUS_OK : make_room_for_reads(self);
    for (size_t i = 0; i < state->batch; i++)
        state->moves[i] = nth_move(&state->buffers, state->moved++);
    return outcome;
}

static status disk_run(trial *self, int64_t iterations) {
    (void)iterations; /* always 1 */
    disk_state *state = self->state;
    return disk_buffers_move(&state->buffers, state->write, state->moves, state->batch);
}

/* Writes are read back only at the end. A pause between them would let the disk empty its write
 * cache, and so make it look faster than it is. */
static status check_last_writes(trial *self) {
    disk_state *state = self->state;
    disk_file_drop_cache(&state->buffers.file);
    status outcome = STATUS_OK;
    for (size_t number = state->moved - size_min(state->moved, state->buffers.blocks);
         outcome == STATUS_OK && number < state->moved; number++)
        outcome = disk_buffers_check_file(&state->buffers, data_of(self, TIMED_DATA),
                                          nth_move(&state->buffers, number));
    return outcome;
}

static status disk_verify(trial *self) {
    disk_state *state = self->state;
    result_set_metric(self->result, KEY_P99, self->result->seconds.p99, "s");
    status outcome = disk_path_confirm(&state->buffers, self->result);
    if (outcome != STATUS_OK)
        return outcome;
    return state->write ? check_last_writes(self) : check_reads(self);
}

static status disk_teardown(trial *self) {
    disk_state *state = self->state;
    free(state->moves);
    return disk_buffers_close(&state->buffers);
}

const benchmark disk_benchmark = {
    .name = BENCHMARK_DISK,
    .unit = UNIT_GBS,
    .work_counts = "bytes once",
    .sampling = {.warmup = 3, .min_iters = 5, .iterations = 100},
    .state_bytes = sizeof(disk_state),
    .setup = disk_setup,
    .reset = disk_reset,
    .before_sample = disk_before_sample,
    .run = disk_run,
    .verify = disk_verify,
    .teardown = disk_teardown,
};
