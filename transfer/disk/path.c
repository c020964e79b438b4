#include "transfer/disk/path.h"

#include "base/alloc.h"
#include "thread/watchdog.h"
#include "transfer/disk/gds.h"
#include "transfer/disk/threads.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NVIDIA_FS "/proc/driver/nvidia-fs"

static void name_path(result *described, const char *engine) {
    xreplace(&described->engine, engine);
    props_set_text(described->params, KEY_METHOD, engine);
}

static status open_gds(disk_buffers *buffers) {
    device *gpu = buffers->stream->device;
    if (gpu->kind == DEVICE_CPU)
        return fail(STATUS_UNSUPPORTED, "GPUDirect Storage needs a GPU");
    watchdog_step("opening cuFile");
    return disk_gds_open(&buffers->file, gpu, buffers->memory, buffers->blocks * buffers->stride,
                         &buffers->queue);
}

static status name_gds(result *described) {
    name_path(described, "gds");
    return cufile_probe(&described->library);
}

/* Reads one block, to see which way it goes. */
static status require_gpudirect(disk_buffers *buffers) {
    gds_route route = GDS_UNKNOWN;
    status outcome = disk_buffers_move(buffers, false, &(disk_move){0}, 1);
    if (outcome == STATUS_OK)
        outcome = disk_gds_route(buffers->queue, &route);
    if (outcome == STATUS_OK && route == GDS_COMPAT)
        return fail(STATUS_UNSUPPORTED, "cuFile is in compatibility mode");
    if (outcome == STATUS_OK && route == GDS_UNKNOWN && access(NVIDIA_FS, F_OK) != 0)
        return fail(STATUS_UNSUPPORTED, "the nvidia-fs module is not loaded");
    return outcome;
}

/* Leaves the pool without a queue if GPUDirect is not to be had. A transfer that fails is an
 * error, since another path would hide it. */
static status try_gds(disk_buffers *buffers, result *described) {
    status outcome = open_gds(buffers);
    bool opened = outcome == STATUS_OK;
    if (opened)
        outcome = require_gpudirect(buffers);
    if (outcome == STATUS_OK)
        return name_gds(described);
    if (opened && outcome != STATUS_UNSUPPORTED)
        return outcome;
    result_label(described, "no GPUDirect");
    props_set_text(described->details, "no_gpudirect", error_text());
    outcome = disk_buffers_close_queue(buffers); /* which repeats a refused transfer's error */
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
        return outcome == STATUS_OK ? name_gds(described) : outcome;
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
    gds_route route = GDS_UNKNOWN;
    status outcome = disk_gds_route(buffers->queue, &route);
    if (outcome != STATUS_OK || route == GDS_DIRECT)
        return outcome;
    if (route == GDS_COMPAT) {
        name_path(described, "cufile-compat");
        result_label(described, "compatibility mode, staged through the host");
        result_warn(described, "cuFile ran in compatibility mode, which is not GPUDirect; "
                               "gdscheck -p shows what the node or the file system lacks");
    } else {
        name_path(described, "cufile");
        result_label(described, "GDS unverified");
        result_warn(described, "the transfers may have gone through the host: this cuFile has no "
                               "counters that gemmbench can read, as 1.15 to 1.20 have");
    }
    return STATUS_OK;
}
