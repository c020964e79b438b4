#include "transfer/disk/path.h"

#include "base/alloc.h"
#include "thread/watchdog.h"
#include "transfer/disk/direct.h"
#include "transfer/disk/threads.h"

#include <stdlib.h>
#include <string.h>

static void name_path(result *described, const char *engine) {
    xreplace(&described->engine, engine);
    props_set_text(described->params, KEY_METHOD, engine);
}

static vendor_id vendor_of(const disk_buffers *buffers) {
    return buffers->stream->device->vendor;
}

static status open_gds(disk_buffers *buffers) {
    const direct_storage *storage = direct_storage_of(vendor_of(buffers));
    if (!storage)
        return fail(STATUS_UNSUPPORTED, "GPUDirect Storage needs a GPU");
    watchdog_step("opening %s", direct_storage_library(vendor_of(buffers))->name);
    return storage->open(&buffers->file, buffers->stream->device, buffers->memory,
                         buffers->blocks * buffers->stride, &buffers->queue);
}

static status name_gds(const disk_buffers *buffers, result *described) {
    name_path(described, "gds");
    return direct_storage_library(vendor_of(buffers))->probe(&described->library);
}

/* Reads one block, to see which way it goes. */
static status require_gpudirect(disk_buffers *buffers) {
    status outcome = disk_buffers_move(buffers, false, &(disk_move){0}, 1);
    if (outcome != STATUS_OK)
        return outcome;
    return direct_storage_of(vendor_of(buffers))->require_direct(buffers->queue);
}

/* Tries GPUDirect Storage, and leaves the pool without a queue if that is unavailable. A transfer
 * that fails is an error, since falling back to another path would hide the fault. */
static status try_gds(disk_buffers *buffers, result *described) {
    status outcome = open_gds(buffers);
    bool opened = outcome == STATUS_OK;
    if (opened)
        outcome = require_gpudirect(buffers);
    if (outcome == STATUS_OK)
        return name_gds(buffers, described);
    if (opened && outcome != STATUS_UNSUPPORTED)
        return outcome;
    result_label(described, "no GPUDirect");
    props_set_text(described->details, "no_gpudirect", error_text());
    /* Closing the queue returns the error of a refused transfer again. */
    outcome = disk_buffers_close_queue(buffers);
    return outcome == STATUS_UNSUPPORTED ? STATUS_OK : outcome;
}

static status open_host_queue(disk_buffers *buffers, const char *asked, result *described) {
    if (!asked || strcmp(asked, "uring") == 0) {
        size_t blocks = buffers->bounce ? buffers->bounce_blocks : buffers->blocks;
        name_path(described, "uring");
        status outcome =
            disk_uring_open(&buffers->file, buffers->bounce ? buffers->bounce : buffers->memory,
                            blocks * buffers->stride, &buffers->queue);
        if (outcome == STATUS_OK || asked)
            return outcome;
        result_label(described, "%s", error_text());
    }
    name_path(described, "posix");
    return disk_posix_open(&buffers->file, &buffers->queue);
}

status disk_path_open(disk_buffers *buffers, const char *asked, size_t bounce_blocks,
                      result *described) {
    if (asked && strcmp(asked, "gds") == 0) {
        status outcome = open_gds(buffers);
        return outcome == STATUS_OK ? name_gds(buffers, described) : outcome;
    }
    if (buffers->stream->device->kind == DEVICE_CPU)
        return open_host_queue(buffers, asked, described);
    status outcome = asked ? STATUS_OK : try_gds(buffers, described);
    if (outcome != STATUS_OK || buffers->queue)
        return outcome;
    props_set_int(described->params, KEY_BOUNCE_BLOCKS, (int64_t)bounce_blocks);
    result_label(described, "staged through pinned host memory");
    outcome = disk_buffers_add_bounce(buffers, bounce_blocks);
    return outcome == STATUS_OK ? open_host_queue(buffers, asked, described) : outcome;
}

status disk_path_confirm(disk_buffers *buffers, result *described) {
    if (!props_is(described->params, KEY_METHOD, "gds"))
        return STATUS_OK;
    const char *path = NULL;
    status outcome =
        direct_storage_of(vendor_of(buffers))->confirm(buffers->queue, described, &path);
    if (path)
        name_path(described, path);
    return outcome;
}
