#include "transfer/disk/disk.h"
#include "base/alloc.h"
#include "cli/command.h"
#include "cli/options/combinations.h"
#include "thread/watchdog.h"
#include "transfer/copy/copy.h"
#include "transfer/disk/direct.h"
#include "transfer/disk/path.h"

#include <stdlib.h>

#define BYTES_PER_ELEMENT 2
#define KEYS_AND_VALUES 2
#define LARGEST_POOL 0x1p60

static const axis own_options[] = {
    {"dir", 0, AXIS_TEXT, .fallback = ".", .value = "DIR", .help = "on the disk to be measured"},
    {"num-layers", 0, AXIS_COUNT, .many = true, .fallback = "24", .value = "N",
     .help = "of the model"},
    {"inner-dim", 0, AXIS_COUNT, .many = true, .fallback = "4096", .value = "N",
     .help = "elements in a token's key, and in its value"},
    {"block-size", 0, AXIS_COUNT, .many = true, .fallback = "32", .value = "N",
     .help = "tokens in a block"},
    {"num-blocks", 0, AXIS_COUNT, .many = true, .max = 1 << 24, .fallback = "16", .value = "N",
     .help = "in the pool, on the disk and on the device"},
    {"blocks-per-batch", 0, AXIS_COUNT, .many = true, .fallback = "4", .value = "N",
     .help = "moved in one iteration"},
    {"num-bounce-blocks", 0, AXIS_COUNT, .fallback = "2", .value = "N",
     .help = "pinned blocks that a GPU's data passes through without GPUDirect"},
    {"io", 0, AXIS_CHOICE, .many = true, .choices = DISK_PATH_NAMES, .value = "METHOD",
     .help = "GPUDirect Storage, io_uring or threads (default: the first that works)"},
    {"op", 0, AXIS_CHOICE, .many = true, .choices = "read,write", .fallback = "read,write",
     .value = "OP", .help = "disk to device, or device to disk"},
    {"device", 'b', AXIS_TEXT, .many = true, .value = "LIST",
     .help = "whose memory: cpu, " GPU_ID_FORMS
             ", a UUID, gpu or all (default: every GPU, or else the CPU)"},
    {0},
};

static double block_bytes(const json_t *choice) {
    return props_real(choice, "num-layers") * KEYS_AND_VALUES * props_real(choice, "block-size") *
           props_real(choice, "inner-dim") * BYTES_PER_ELEMENT;
}

static status check_choice(const json_t *choice) {
    long long blocks = props_int(choice, "num-blocks", 0),
              batch = props_int(choice, "blocks-per-batch", 0);
    if (batch > blocks)
        return fail(STATUS_USAGE,
                    "--blocks-per-batch %lld is more than the pool holds (--num-blocks %lld)",
                    batch, blocks);
    if (block_bytes(choice) * (double)blocks > LARGEST_POOL)
        return fail(STATUS_USAGE, "--num-layers, --block-size, --inner-dim and --num-blocks "
                                  "multiply to a pool of more than 2^60 bytes");
    return STATUS_OK;
}

static status expand_choices(const options *given, json_t **choices) {
    status outcome = options_combinations(given, own_options, choices);
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(*choices); i++)
        outcome = check_choice(json_array_get(*choices, i));
    return outcome;
}

/* On a worker, since a dead network mount never answers. */
static status try_folder(void *folder) {
    disk_file file;
    status outcome = disk_file_create(folder, &file);
    return outcome == STATUS_OK ? disk_file_close(&file) : fail(outcome, "--dir: %s", error_text());
}

static json_t *params_of(const json_t *choice, const device *target) {
    const char *near = target->kind == DEVICE_CPU ? COPY_HOST : target->id;
    bool write = props_is(choice, KEY_OP, "write");
    int64_t block = (int64_t)block_bytes(choice), batch = props_int(choice, "blocks-per-batch", 0);
    json_t *params = json_object();
    props_set_text(params, KEY_SRC, write ? near : DISK_END);
    props_set_text(params, KEY_DST, write ? DISK_END : near);
    props_set_text(params, KEY_METHOD, props_text(choice, "io"));
    props_set_int(params, KEY_SIZE_BYTES, block * batch);
    props_set_int(params, KEY_BLOCK_BYTES, block);
    props_set_int(params, KEY_BLOCKS_PER_BATCH, batch);
    props_set_int(params, KEY_NUM_BLOCKS, props_int(choice, "num-blocks", 0));
    return params;
}

static status measure(session *self, const json_t *choices) {
    const options *given = self->options;
    /* Not props_set_text: a path need not be UTF-8. */
    props_set(self->measuring.settings, SETTING_DIR,
              json_string_nocheck(options_text(given, "dir")));
    props_set_int(self->measuring.settings, SETTING_BOUNCE_BLOCKS,
                  options_int(given, "num-bounce-blocks"));
    plan cases = {0};
    for (size_t i = 0; i < json_array_size(choices); i++) {
        size_t first = cases.count;
        for (size_t j = 0; j < self->measuring.devices.count; j++) {
            device *target = self->measuring.devices.items[j];
            json_t *params = params_of(json_array_get(choices, i), target);
            plan_add(&cases, &disk_benchmark, target, params, self->measuring.settings);
            json_decref(params);
        }
        if (measure_together(&self->measuring, false))
            plan_join(&cases, first);
    }
    return session_measure(self, &cases);
}

static status disk_command_run(session *self) {
    direct_storage_configure(); /* no other thread runs yet */
    json_t *choices = NULL;
    status outcome = expand_choices(self->options, &choices);
    if (outcome == STATUS_OK)
        outcome = watchdog_call("the disk", "creating a file", try_folder,
                                (char *)options_text(self->options, "dir"));
    if (outcome == STATUS_OK)
        outcome = measure_select_devices(&self->measuring);
    if (outcome == STATUS_OK)
        outcome = measure(self, choices);
    json_decref(choices);
    return outcome;
}

static const axis *const tables[] = {own_options, grouping_options, sampling_options,
                                     run_options, output_options,   NULL};

const command disk_command = {
    .name = "disk",
    .order = 70,
    .summary = "move blocks between a disk and a device",
    .description =
        "Models the offloading of an inference cache. A block is layers x 2 x block size x inner\n"
        "dimension x 2 bytes, and an iteration moves a batch of them, with direct I/O; a write "
        "counts\n"
        "once it is durable. The file has no name, so nothing is left behind.",
    .examples = "gemmbench disk --dir /mnt/nvme\n"
                "gemmbench disk --dir /mnt/nvme --io gds,uring --num-blocks 256\n"
                "gemmbench disk -b cpu --op read --blocks-per-batch 1:16:x2",
    .tables = tables,
    .benchmark = &disk_benchmark,
    .measures = true,
    .run = disk_command_run,
};
