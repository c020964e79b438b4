#include "device/cuda/nvml_health.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "device/cuda/nvml_library.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_PROCESSES 256
#define MAX_EVENTS 4096 /* A failing GPU may never stop sending events. */
#define MAX_NVLINKS 256 /* This guards against a nonsensical count. NVML 13.5 allows 36. */

typedef struct nvml_watch {
    health_watch base;
    nvml_gpu gpu;
    bool readable, lost, needs_reset;
    nvmlEventSet_t events; /* NULL if they are not watched */
    bool missed_events;    /* a wait for them has failed */
    json_t *xids, *unread;
    json_t *report;
} nvml_watch;

/* Returns whether a query succeeded, and records what a failure says about the GPU. Every query
 * goes through here, because any of them may be the one that shows a fault. */
static bool answered(nvml_watch *self, const char *query, nvmlReturn_t code) {
    bool is_absent = code == NV_INVALID || code == NV_UNSUPPORTED || code == NV_NO_FUNCTION ||
                     code == NV_UNKNOWN_VERSION;
    if (code == NV_GPU_LOST) {
        self->lost = true;
    } else if (code == NV_NEEDS_RESET) {
        self->needs_reset = true;
    } else if (code != NV_SUCCESS && !is_absent) {
        char *text = xformat("%s (error %u)", query, code);
        list_add_once(self->unread, text);
        free(text);
    }
    return code == NV_SUCCESS;
}

#define ASK(self, call, ...) answered(self, #call, NVML_CALL(call, (self)->gpu.board, __VA_ARGS__))

static double ask_field(nvml_watch *self, const char *title, unsigned id) {
    double value = NAN;
    return answered(self, title, nvml_read_field(self->gpu.board, id, &value)) ? value : NAN;
}

static void set_count(json_t *counters, const char *key, double count) {
    props_set(counters, key, count < 0x1p62 ? json_integer((json_int_t)count) : json_null());
}

static double read_ecc(nvml_watch *self, nvmlMemoryErrorType_t type) {
    unsigned long long count = 0;
    return ASK(self, nvmlDeviceGetTotalEccErrors, type, NV_ECC_VOLATILE, &count) ? (double)count
                                                                                 : NAN;
}

static double read_ecc_mode(nvml_watch *self) {
    nvmlEnableState_t current = 0, pending = 0;
    return ASK(self, nvmlDeviceGetEccMode, &current, &pending) ? (double)(current == NV_ENABLED)
                                                               : NAN;
}

static void read_remapping(nvml_watch *self, json_t *counters) {
    static const char *const keys[] = {KEY_REMAPPED_CORRECTED, KEY_REMAPPED_UNCORRECTED,
                                       KEY_REMAP_PENDING, KEY_REMAP_FAILED};
    unsigned rows[COUNT_OF(keys)] = {0};
    bool known = ASK(self, nvmlDeviceGetRemappedRows, &rows[0], &rows[1], &rows[2], &rows[3]);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        set_count(counters, keys[i], known ? (double)rows[i] : NAN);
}

/* GPUs before Ampere retire pages instead of remapping rows. */
static void read_retirement(nvml_watch *self, json_t *counters) {
    nvmlEnableState_t pending = 0;
    bool known = ASK(self, nvmlDeviceGetRetiredPagesPendingStatus, &pending);
    set_count(counters, KEY_RETIREMENT_PENDING, known ? (double)(pending == NV_ENABLED) : NAN);
    set_count(counters, KEY_RETIRED_PAGES,
              ask_field(self, "the count of retired pages", NV_FIELD_RETIRED_CORRECTED) +
                  ask_field(self, "the count of retired pages", NV_FIELD_RETIRED_UNCORRECTED));
}

/* gemmbench runs without root, so if the driver shows this flag only to root, it counts as
 * unsupported. */
static double read_sram_threshold(nvml_watch *self) {
    nvmlEccSramErrorStatus_t errors = {.version = NV_SRAM_V1};
    nvmlReturn_t code = NVML_CALL(nvmlDeviceGetSramEccErrorStatus, self->gpu.board, &errors);
    return code != NV_FORBIDDEN && answered(self, "nvmlDeviceGetSramEccErrorStatus", code)
               ? (double)(errors.bThresholdExceeded != 0)
               : NAN;
}

static bool fabric_has_flag(const nvmlGpuFabricInfoV_t *fabric, int shift) {
    return (fabric->healthMask >> shift & NV_FABRIC_FLAG_MASK) == NV_FABRIC_FLAG_TRUE;
}

/* Returns the state of the fabric, or NULL for a GPU that is not behind an NVSwitch. */
static const char *read_fabric(nvml_watch *self) {
    nvmlGpuFabricInfoV_t fabric = {.version = NV_FABRIC_V3};
    nvmlReturn_t code = NVML_CALL(nvmlDeviceGetGpuFabricInfoV, self->gpu.board, &fabric);
    if (code == NV_UNKNOWN_VERSION) {
        fabric = (nvmlGpuFabricInfoV_t){.version = NV_FABRIC_V2};
        code = NVML_CALL(nvmlDeviceGetGpuFabricInfoV, self->gpu.board, &fabric);
    }
    if (code == NV_NO_FUNCTION) {
        nvmlGpuFabricInfo_t first = {0};
        code = NVML_CALL(nvmlDeviceGetGpuFabricInfo, self->gpu.board, &first);
        fabric = (nvmlGpuFabricInfoV_t){.status = first.status, .state = first.state};
    }
    if (!answered(self, "nvmlDeviceGetGpuFabricInfoV", code))
        return NULL;
    if (fabric.state == NV_FABRIC_NOT_STARTED)
        return "not_started";
    if (fabric.state == NV_FABRIC_IN_PROGRESS)
        return "in_progress";
    if (fabric.state != NV_FABRIC_COMPLETED)
        return NULL;
    if (fabric.status != NV_SUCCESS)
        return "failed";
    if (fabric.healthSummary == NV_FABRIC_UNHEALTHY ||
        fabric_has_flag(&fabric, NV_FABRIC_BAD_ROUTE_SHIFT))
        return "unhealthy";
    if (fabric_has_flag(&fabric, NV_FABRIC_DEGRADED_SHIFT))
        return "degraded";
    return fabric.healthSummary == NV_FABRIC_LIMITED ? "limited" : "healthy";
}

/* A link that the driver does not know counts as neither up nor down. If the query of any link
 * fails, the number of links that are up becomes unknown, instead of lower. */
static void read_nvlinks(nvml_watch *self, json_t *counters) {
    double links = ask_field(self, "the count of NVLinks", NV_FIELD_NVLINKS);
    double up = links == 0 ? 0 : NAN;
    json_t *down = json_array();
    bool any_failed = false;
    for (unsigned link = 0; link < links && link < MAX_NVLINKS; link++) {
        nvmlEnableState_t state = 0;
        nvmlReturn_t code = NVML_CALL(nvmlDeviceGetNvLinkState, self->gpu.board, link, &state);
        if (!answered(self, "nvmlDeviceGetNvLinkState", code)) {
            any_failed = any_failed || (code != NV_INVALID && code != NV_UNSUPPORTED);
            continue;
        }
        up = fmax(up, 0) + (state == NV_ENABLED);
        if (state != NV_ENABLED)
            list_add(down, json_integer(link));
    }
    set_count(counters, KEY_NVLINKS, links);
    set_count(counters, KEY_NVLINKS_UP, any_failed ? NAN : up);
    props_set(counters, KEY_NVLINKS_DOWN, down);
}

/* In a container NVML may give the host's process ids, so this process can be listed under another
 * id. If `may_be_listed` is set, one entry is therefore assumed to be this process. */
static void read_processes(nvmlDevice_t slice, bool may_be_listed, json_t *counters) {
    nvmlProcessInfo_t listed[MAX_PROCESSES] = {{0}};
    unsigned count = MAX_PROCESSES;
    nvmlReturn_t code = NVML_CALL(nvmlDeviceGetComputeRunningProcesses_v3, slice, &count, listed);
    json_t *ids = json_array();
    bool found_self = false;
    for (unsigned i = 0; code == NV_SUCCESS && i < count && i < MAX_PROCESSES; i++) {
        if (listed[i].pid == (unsigned)getpid())
            found_self = true;
        else
            list_add(ids, json_integer(listed[i].pid));
    }
    double others = fmax(0, (double)count - (found_self || may_be_listed));
    set_count(counters, KEY_OTHER_PROCESSES,
              code == NV_SUCCESS || code == NV_TOO_SMALL ? others : NAN);
    props_set(counters, "process_ids", ids);
}

static json_t *read_counters(nvml_watch *self, bool after_work) {
    json_t *counters = json_object();
    unsigned replays = 0, mhz = 0;
    props_set_text(counters, KEY_TIME, clock_utc().text);
    set_count(counters, KEY_RECOVERY_ACTION,
              ask_field(self, "the recovery action", NV_FIELD_RECOVERY_ACTION));
    set_count(counters, KEY_ECC_ENABLED, read_ecc_mode(self));
    set_count(counters, KEY_ECC_CORRECTED, read_ecc(self, NV_ECC_CORRECTED));
    set_count(counters, KEY_ECC_UNCORRECTED, read_ecc(self, NV_ECC_UNCORRECTED));
    set_count(counters, KEY_SRAM_THRESHOLD_EXCEEDED, read_sram_threshold(self));
    read_remapping(self, counters);
    read_retirement(self, counters);
    bool knows_replays = ASK(self, nvmlDeviceGetPcieReplayCounter, &replays);
    set_count(counters, KEY_PCIE_REPLAYS, knows_replays ? (double)replays : NAN);
    read_nvlinks(self, counters);
    props_set_text(counters, KEY_FABRIC, read_fabric(self));
    read_processes(self->gpu.slice, after_work, counters);
    /* Every GPU has a clock, so this query detects a lost GPU that supports none of those above. */
    (void)ASK(self, nvmlDeviceGetClockInfo, NV_CLOCK_SM, &mhz);
    return counters;
}

static void close_events(nvml_watch *self) {
    if (self->events)
        /* A failure does not affect the events that were already read. */
        (void)NVML_CALL(nvmlEventSetFree, self->events);
    self->events = NULL;
}

static void open_events(nvml_watch *self) {
    unsigned long long types = 0;
    nvmlEventSet_t events = NULL;
    if (!ASK(self, nvmlDeviceGetSupportedEventTypes, &types) || !(types & NV_EVENT_XID) ||
        NVML_CALL(nvmlEventSetCreate, &events) != NV_SUCCESS)
        return;
    self->events = events;
    if (!ASK(self, nvmlDeviceRegisterEvents, NV_EVENT_XID, events))
        close_events(self);
}

static bool lists_number(const json_t *list, json_int_t number) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_integer_value(json_array_get(list, i)) == number)
            return true;
    return false;
}

static void read_xids(nvml_watch *self) {
    nvmlReturn_t code = self->events ? NV_SUCCESS : NV_NO_FUNCTION;
    for (int i = 0; code == NV_SUCCESS && i < MAX_EVENTS; i++) {
        nvmlEventData_t event = {0};
        code = NVML_CALL(nvmlEventSetWait_v2, self->events, &event, 1);
        if (code == NV_SUCCESS && event.eventType == NV_EVENT_XID &&
            !lists_number(self->xids, (json_int_t)event.eventData))
            list_add(self->xids, json_integer((json_int_t)event.eventData));
    }
    self->missed_events = self->missed_events || code != NV_TIMEOUT;
}

/* A count never falls, so an error that was seen stays seen if a later query fails. */
static void keep_highest(json_t *counters, const char *key, double count) {
    set_count(counters, key, fmax(props_real(counters, key), count));
}

static json_t *describe(const nvml_watch *self) {
    json_t *report = json_deep_copy(self->report);
    bool knows_xids = !self->missed_events || json_array_size(self->xids) > 0;
    props_set(report, KEY_XIDS, knows_xids ? json_deep_copy(self->xids) : json_null());
    props_set_bool(report, KEY_LOST, self->lost);
    props_set_bool(report, KEY_NEEDS_RESET, self->needs_reset);
    props_set(report, KEY_UNREAD, json_deep_copy(self->unread));
    return report;
}

health_watch *nvml_health_start(const device *gpu) {
    nvml_watch *self = xcalloc(1, sizeof *self);
    self->base.vendor = gpu->vendor;
    self->report = json_object();
    self->xids = json_array();
    self->unread = json_array();
    self->readable = nvml_gpu_find(gpu, &self->gpu) == STATUS_OK;
    props_set_text(self->report, KEY_UNAVAILABLE, self->readable ? NULL : error_text());
    self->lost = self->gpu.error == NV_GPU_LOST;
    self->needs_reset = self->gpu.error == NV_NEEDS_RESET;
    if (self->readable)
        open_events(self);
    props_set(self->report, KEY_BEFORE, self->readable ? read_counters(self, false) : json_null());
    props_set(self->report, KEY_AFTER, self->readable ? json_object() : json_null());
    return &self->base;
}

/* A query that fails here is not listed as unread, because the last reading asks again. */
json_t *nvml_health_poll(health_watch *watch, bool with_counters) {
    nvml_watch *self = (nvml_watch *)watch;
    read_xids(self);
    if (with_counters && self->readable) {
        json_t *latest = json_object_get(self->report, KEY_AFTER),
               *unread = json_copy(self->unread);
        props_set_text(latest, KEY_TIME, clock_utc().text);
        keep_highest(latest, KEY_ECC_CORRECTED, read_ecc(self, NV_ECC_CORRECTED));
        keep_highest(latest, KEY_ECC_UNCORRECTED, read_ecc(self, NV_ECC_UNCORRECTED));
        json_decref(self->unread);
        self->unread = unread;
    }
    return describe(self);
}

json_t *nvml_health_stop(health_watch *watch) {
    nvml_watch *self = (nvml_watch *)watch;
    if (self->readable) {
        const json_t *polled = json_object_get(self->report, KEY_AFTER);
        json_t *last = read_counters(self, true);
        keep_highest(last, KEY_ECC_CORRECTED, props_real(polled, KEY_ECC_CORRECTED));
        keep_highest(last, KEY_ECC_UNCORRECTED, props_real(polled, KEY_ECC_UNCORRECTED));
        props_set(self->report, KEY_AFTER, last);
    }
    read_xids(self);
    json_t *report = describe(self);
    close_events(self);
    json_decref(self->xids);
    json_decref(self->unread);
    json_decref(self->report);
    free(self);
    return report;
}
