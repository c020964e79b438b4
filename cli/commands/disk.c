#include "transfer/disk/disk.h"
#include "cli/command.h"
#include "transfer/disk/path.h"
#include "transfer/disk/request.h"

static const axis own_options[] = {
    {"dir", 0, AXIS_TEXT, .fallback = ".", .value = "DIR", .help = "on the disk to be measured"},
    {OPTION_DISK_NUM_LAYERS, 0, AXIS_COUNT, .many = true, .fallback = "24", .value = "N",
     .help = "of the model"},
    {OPTION_DISK_INNER_DIM, 0, AXIS_COUNT, .many = true, .fallback = "4096", .value = "N",
     .help = "elements in a token's key, and in its value"},
    {OPTION_DISK_BLOCK_SIZE, 0, AXIS_COUNT, .many = true, .fallback = "32", .value = "N",
     .help = "tokens in a block"},
    {OPTION_DISK_NUM_BLOCKS, 0, AXIS_COUNT, .many = true, .max = 1 << 24, .fallback = "16",
     .value = "N", .help = "in the pool, on the disk and on the device"},
    {OPTION_DISK_BLOCKS_PER_BATCH, 0, AXIS_COUNT, .many = true, .fallback = "4", .value = "N",
     .help = "moved in one iteration"},
    {"num-bounce-blocks", 0, AXIS_COUNT, .fallback = "2", .value = "N",
     .help = "pinned blocks that a GPU's data passes through without GPUDirect"},
    {OPTION_DISK_IO, 0, AXIS_CHOICE, .many = true, .choices = DISK_PATH_NAMES, .value = "METHOD",
     .help = "GPUDirect Storage, io_uring or threads (default: the first that works)"},
    {"op", 0, AXIS_CHOICE, .many = true, .choices = "read,write", .fallback = "read,write",
     .value = "OP", .help = "disk to device, or device to disk"},
    {"device", 'b', AXIS_TEXT, .many = true, .value = "LIST",
     .help = "whose memory: cpu, " GPU_ID_FORMS
             ", a UUID, gpu or all (default: every GPU, or else the CPU)"},
    {0},
};

static status run_disk(session *self) {
    const disk_sweep_request asked = {
        .axes = self->options->values,
        .folder = options_text(self->options, "dir"),
        .bounce_blocks = options_int(self->options, "num-bounce-blocks"),
    };
    return disk_measure(&self->context, &asked);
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
    .run = run_disk,
};
