#include "transfer/disk/request.h"

#include "measure/axis.h"
#include "measure/measure.h"
#include "thread/watchdog.h"
#include "transfer/copy/copy.h"
#include "transfer/disk/direct.h"
#include "transfer/disk/disk.h"
#include "transfer/disk/path.h"

#define BYTES_PER_ELEMENT 2
#define KEYS_AND_VALUES 2
#define LARGEST_POOL 0x1p60

/* Returns the size of one block of a KV cache, which holds a key and a value for each layer and
 * token. */
static double block_bytes(const json_t *choice) {
    return props_real(choice, OPTION_DISK_NUM_LAYERS) * KEYS_AND_VALUES *
           props_real(choice, OPTION_DISK_BLOCK_SIZE) * props_real(choice, OPTION_DISK_INNER_DIM) *
           BYTES_PER_ELEMENT;
}

static status check_choice(const json_t *choice) {
    long long blocks = props_int(choice, OPTION_DISK_NUM_BLOCKS, 0),
              batch = props_int(choice, OPTION_DISK_BLOCKS_PER_BATCH, 0);
    if (batch > blocks)
        return fail(STATUS_USAGE,
                    "--blocks-per-batch %lld is more than the pool holds (--num-blocks %lld)",
                    batch, blocks);
    if (block_bytes(choice) * (double)blocks > LARGEST_POOL)
        return fail(STATUS_USAGE, "--num-layers, --block-size, --inner-dim and --num-blocks "
                                  "multiply to a pool of more than 2^60 bytes");
    return STATUS_OK;
}

static status expand_choices(const disk_sweep_request *asked, json_t **choices) {
    static const char *const order[] = {OPTION_DISK_NUM_LAYERS,
                                        OPTION_DISK_INNER_DIM,
                                        OPTION_DISK_BLOCK_SIZE,
                                        OPTION_DISK_NUM_BLOCKS,
                                        OPTION_DISK_BLOCKS_PER_BATCH,
                                        OPTION_DISK_IO,
                                        KEY_OP,
                                        NULL};
    status outcome = axes_expand_named(asked->axes, order, choices);
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(*choices); i++)
        outcome = check_choice(json_array_get(*choices, i));
    return outcome;
}

/* This runs on a worker, since a dead network mount never answers. */
static status try_folder(void *folder) {
    disk_file file;
    status outcome = disk_file_create(folder, &file);
    return outcome == STATUS_OK ? disk_file_close(&file) : fail(outcome, "--dir: %s", error_text());
}

static json_t *params_of(const json_t *choice, const device *target) {
    const char *memory = copy_memory_name(target);
    bool write = props_is(choice, KEY_OP, "write");
    int64_t block = (int64_t)block_bytes(choice),
            batch = props_int(choice, OPTION_DISK_BLOCKS_PER_BATCH, 0);
    json_t *params = json_object();
    props_set_text(params, KEY_SRC, write ? memory : DISK_END);
    props_set_text(params, KEY_DST, write ? DISK_END : memory);
    props_set_text(params, KEY_METHOD, props_text(choice, OPTION_DISK_IO));
    props_set_int(params, KEY_SIZE_BYTES, block * batch);
    props_set_int(params, KEY_BLOCK_BYTES, block);
    props_set_int(params, KEY_BLOCKS_PER_BATCH, batch);
    props_set_int(params, KEY_NUM_BLOCKS, props_int(choice, OPTION_DISK_NUM_BLOCKS, 0));
    return params;
}

static status measure(measure_context *context, const disk_sweep_request *asked,
                      const json_t *choices) {
    /* A path need not be UTF-8, so props_set_text cannot be used. */
    props_set(context->settings, SETTING_DIR, json_string_nocheck(asked->folder));
    props_set_int(context->settings, SETTING_BOUNCE_BLOCKS, asked->bounce_blocks);
    plan cases = {0};
    for (size_t i = 0; i < json_array_size(choices); i++) {
        size_t first = cases.count;
        for (size_t j = 0; j < context->devices.count; j++) {
            device *target = context->devices.items[j];
            json_t *params = params_of(json_array_get(choices, i), target);
            plan_add(&cases, &disk_benchmark, target, params, context->settings);
            json_decref(params);
        }
        if (measure_together(context, false))
            plan_join(&cases, first);
    }
    status outcome = measure_plan(context, &cases);
    plan_clear(&cases);
    return outcome;
}

status disk_measure(measure_context *context, const disk_sweep_request *asked) {
    direct_storage_configure(); /* no other thread runs yet */
    json_t *choices = NULL;
    status outcome = expand_choices(asked, &choices);
    if (outcome == STATUS_OK)
        outcome = watchdog_call("the disk", "creating a file", try_folder, (char *)asked->folder);
    if (outcome == STATUS_OK)
        outcome = measure_select_devices(context);
    if (outcome == STATUS_OK)
        outcome = measure(context, asked, choices);
    json_decref(choices);
    return outcome;
}
