#include "judge/node/cause.h"

#include "base/alloc.h"
#include "judge/likeness.h"
#include "judge/node/evidence.h"
#include "judge/node/nvlinks.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const cause_text texts[] = {
    [CAUSE_UNKNOWN] = {"unknown", "the sensors show no cause",
                       "compare its driver, libraries and firmware with a good one's, and run it "
                       "alone with -b"},
    [CAUSE_NO_SENSORS] = {"no_sensors", "no sensors to show a cause",
                          "gemmbench devices says whether NVML loads; a virtual machine may hide "
                          "the sensors"},
    [CAUSE_POWER_BRAKE] = {"power_brake", "power brake",
                           "check the power supplies, their cables and the BMC's log"},
    [CAUSE_HEAT] = {"heat", "heat", "check the fans or coolant, the inlet air and the heat sink"},
    [CAUSE_HW_SLOWDOWN] = {"hw_slowdown", "hardware slowdown",
                           "check its power supply and cooling, and the BMC's log"},
    [CAUSE_POWER_LIMIT] = {"power_limit", "lowered power limit",
                           "restore it with nvidia-smi -pl, unless it was set on purpose"},
    [CAUSE_POWER_CAP] = {"power_cap", "low clock at the default power cap",
                         "it needs more power than it should for this work; compare its "
                         "temperature with a good one's, and suspect the card"},
    [CAUSE_CLOCK_SETTING] =
        {"clock_setting", "clock set low",
         "reset it with nvidia-smi -rgc and -rac, unless it was set on purpose"},
    [CAUSE_NARROW_LINK] = {"narrow_link", "narrowed PCIe link",
                           "reseat the card and its riser, and check the slot"},
    [CAUSE_SLOW_LINK] = {"slow_link", "slowed PCIe link",
                         "check the slot's speed in the firmware, and reseat the card"},
    [CAUSE_LINK_ERRORS] = {"link_errors", "PCIe replays",
                           "reseat the card and its riser, and look for AER errors in dmesg"},
    [CAUSE_NVLINK_DOWN] = {"nvlink_down", "NVLink down",
                           "see nvidia-smi nvlink -s and the fabric manager's log"},
    [CAUSE_NO_PEER_ACCESS] = {"no_peer_access", "no peer access",
                              "the copy went through the host; see nvidia-smi topo -p2p r"},
    [CAUSE_OTHER_PROCESS] = {"other_process", "another process",
                             "stop the other work and check again"},
    [CAUSE_CPU_QUOTA] = {"cpu_quota", "CPU quota", "raise the quota, or lower --threads"},
    [CAUSE_BLAS_KERNEL] = {"blas_kernel", "wrong BLAS kernel", "see the result's warning"},
    [CAUSE_OLD_LIBRARY] = {"old_library", "a library older than the GPU",
                           "install a newer cuBLAS and check again"},
    [CAUSE_INTERCONNECT] = {"interconnect", "the links between the GPUs",
                            "see nvidia-smi topo -m, the fabric manager's log and any NCCL_ "
                            "variables, and repeat it with NCCL_DEBUG=INFO"},
    [CAUSE_FABRIC] = {"fabric", "the links between the ranks",
                      "see the result's transport, and let gemmbench scan name a slow host"},
    [CAUSE_SLOW_PART] = {"slow_part", "a slow device, or slow links between the devices",
                         "gemmbench check finds a slow device, and gemmbench scan a slow link"},
};

const cause_text *cause_describe(cause self) {
    return &texts[self];
}

const cause_text *cause_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(texts); i++)
        if (strcmp(texts[i].name, name) == 0)
            return &texts[i];
    return NULL;
}

const char *cause_because(cause self) {
    static const char *const clauses[COUNT_OF(texts)] = {
        [CAUSE_UNKNOWN] = "for no known reason",
        [CAUSE_NO_SENSORS] = "for no known reason",
        [CAUSE_POWER_BRAKE] = "because of the power brake",
        [CAUSE_HEAT] = "because of heat",
        [CAUSE_HW_SLOWDOWN] = "because of a hardware slowdown",
        [CAUSE_POWER_LIMIT] = "because of a lowered power limit",
        [CAUSE_POWER_CAP] = "at its default power cap",
        [CAUSE_CLOCK_SETTING] = "because its clock is set low",
        [CAUSE_NARROW_LINK] = "because of a narrowed PCIe link",
        [CAUSE_SLOW_LINK] = "because of a slowed PCIe link",
        [CAUSE_LINK_ERRORS] = "because of PCIe replays",
        [CAUSE_NVLINK_DOWN] = "because an NVLink is down",
        [CAUSE_NO_PEER_ACCESS] = "because it has no peer access",
        [CAUSE_OTHER_PROCESS] = "because of another process",
        [CAUSE_CPU_QUOTA] = "because of a CPU quota",
        [CAUSE_BLAS_KERNEL] = "because of a wrong BLAS kernel",
        [CAUSE_OLD_LIBRARY] = "because its library is too old",
        [CAUSE_INTERCONNECT] = "because of the links between the GPUs",
        [CAUSE_FABRIC] = "because of the links between the ranks",
        [CAUSE_SLOW_PART] = "because of a device or a link",
    };
    return clauses[self];
}

/* Records the cause and its readings. It returns true, as each blame_ function does when it has
 * found the cause, so that they can be chained with ||. */
PRINTF_LIKE(3, 4) static bool blame(diagnosis *self, cause found, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->readings, sizeof self->readings, format, arguments);
    va_end(arguments);
    self->cause = found;
    return true;
}

static bool blame_throttle(diagnosis *self, cause found, const result *measured, throttle reason) {
    if (!evidence_throttled(measured, reason))
        return false;
    double degrees = props_real(measured->sensors, KEY_TEMPERATURE_C);
    char heat[32] = "";
    if (!isnan(degrees))
        snprintf(heat, sizeof heat, ", at %.0f C", degrees);
    return blame(self, found, "in %.0f of %.0f samples%s",
                 evidence_throttle_samples(measured->sensors, reason),
                 props_real(measured->sensors, KEY_SAMPLES), heat);
}

static bool blame_host_link(diagnosis *self, const run *record, const json_t *gpu,
                            const json_t *health, const result *measured) {
    if (!likeness_is_host_link(measured) || !evidence_on_pcie(gpu))
        return false;
    double width = props_real(measured->sensors, KEY_PCIE_WIDTH);
    double generation = props_real(measured->sensors, KEY_PCIE_GEN);
    double widest = fmax(props_real(gpu, KEY_PCIE_MAX_WIDTH), props_real(gpu, KEY_PCIE_CARD_WIDTH));
    double fastest = fmax(props_real(gpu, KEY_PCIE_MAX_GEN), props_real(gpu, KEY_PCIE_CARD_GEN));
    if (width < widest && !evidence_narrow_by_design(record, gpu, width))
        return blame(self, CAUSE_NARROW_LINK, "x%.0f of x%.0f", width, widest);
    if (generation < fastest)
        return blame(self, CAUSE_SLOW_LINK, "Gen%.0f of Gen%.0f", generation, fastest);
    double replays = evidence_excess_replays(health);
    return replays > 0 && blame(self, CAUSE_LINK_ERRORS, "%.0f during the run", replays);
}

static bool blame_nvlinks(diagnosis *self, const run *record, const char *id) {
    nvlink_state links = nvlinks_assess(record, id);
    return links.verdict != VERDICT_PASS &&
           blame(self, CAUSE_NVLINK_DOWN, "%s has %.0f of %.0f up", id, links.up, links.expected);
}

static bool blame_peer_link(diagnosis *self, const run *record, const result *measured) {
    if (likeness_route(measured) != ROUTE_PEER)
        return false;
    return blame_nvlinks(self, record, measured->device) ||
           blame_nvlinks(self, record, props_text(measured->params, KEY_DST)) ||
           (props_is(measured->details, KEY_PATH, "host") &&
            blame(self, CAUSE_NO_PEER_ACCESS, "%s", ""));
}

static bool blame_lowered_limit(diagnosis *self, const json_t *gpu, const result *measured) {
    double limit = props_real(gpu, KEY_POWER_LIMIT_W);
    bool is_at_limit = evidence_throttled(measured, THROTTLE_POWER_CAP) ||
                       props_real(measured->sensors, KEY_POWER_W) >= AT_POWER_LIMIT_SHARE * limit;
    return is_at_limit && evidence_limit_lowered(gpu) &&
           blame(self, CAUSE_POWER_LIMIT, "%.0f W of a default %.0f W", limit,
                 props_real(gpu, KEY_DEFAULT_POWER_LIMIT_W));
}

static bool blame_software(diagnosis *self, const json_t *entry, const json_t *health,
                           const result *measured) {
    double others = evidence_highest(health, KEY_OTHER_PROCESSES);
    double threads = props_real(measured->params, KEY_THREADS);
    double quota = props_real(entry, KEY_CPU_QUOTA), cores = props_real(entry, KEY_CORES);
    double busy = props_real(measured->sensors, KEY_BUSY_CORES);
    if (others > 0)
        return blame(self, CAUSE_OTHER_PROCESS, "%.0f on this GPU", others);
    if (quota < threads)
        return blame(self, CAUSE_CPU_QUOTA, "%.3g CPUs for %.0f threads", quota, threads);
    if (evidence_old_library(entry, measured))
        return blame(self, CAUSE_OLD_LIBRARY, "%s", measured->library);
    /* A BLAS that has the native engine beside it is judged only against the same kernel. */
    if (props_bool(measured->details, KEY_OLD_BLAS_KERNEL) && result_is_speed_test(measured))
        return blame(self, CAUSE_BLAS_KERNEL, "%s", measured->library ? measured->library : "");
    /* A library that leaves threads idle looks the same as another process, so the text names
     * both. */
    return threads <= cores && busy < STARVED_SHARE * threads &&
           blame(self, CAUSE_OTHER_PROCESS, "or idle threads: %.0f got the time of %.1f cores",
                 threads, busy);
}

static bool is_product(const result *measured) {
    return measured->unit && strcmp(measured->unit, UNIT_GFLOPS) == 0;
}

double cause_clock_mhz(const result *measured) {
    if (is_product(measured))
        return props_real(measured->sensors, KEY_CLOCK_MHZ);
    bool in_memory = strcmp(measured->benchmark, BENCHMARK_KERNEL) == 0 ||
                     likeness_route(measured) == ROUTE_LOCAL;
    return in_memory ? props_real(measured->sensors, KEY_MEMORY_CLOCK_MHZ) : NAN;
}

/* The clock is blamed for no more than the whole shortfall. */
static diagnosis split_shortfall(double rate_share, double clock_share) {
    if (!isnan(clock_share))
        clock_share = fmin(1, fmax(clock_share, rate_share));
    return (diagnosis){
        .clock_lost = 100 * (1 - clock_share),
        .per_clock_lost = 100 * (1 - rate_share / clock_share),
    };
}

diagnosis cause_find(const run *record, const result *measured, double rate, double clock_mhz) {
    if (likeness_is_collective(measured))
        return result_is_on(measured, "cpu") || props_int(measured->params, KEY_HOSTS, 1) > 1
                   ? (diagnosis){.cause = CAUSE_FABRIC, .clock_lost = NAN, .per_clock_lost = NAN}
                   : cause_of_slow_all_reduce(record);
    const json_t *entry = run_device(record, measured->device);
    const json_t *health = evidence_health(record, measured->device);
    if (isnan(clock_mhz) && is_product(measured))
        clock_mhz = props_real(entry, KEY_MAX_CLOCK_MHZ);
    diagnosis self =
        split_shortfall(result_speed(measured) / rate, cause_clock_mhz(measured) / clock_mhz);
    bool clock_is_low = is_product(measured) && self.clock_lost > SIGNIFICANT_CLOCK_LOSS_PERCENT;
    bool found = blame_host_link(&self, record, entry, health, measured) ||
                 blame_peer_link(&self, record, measured) ||
                 blame_throttle(&self, CAUSE_POWER_BRAKE, measured, THROTTLE_POWER_BRAKE) ||
                 blame_throttle(&self, CAUSE_HEAT, measured, THROTTLE_HW_THERMAL) ||
                 blame_throttle(&self, CAUSE_HW_SLOWDOWN, measured, THROTTLE_HW_SLOWDOWN) ||
                 blame_throttle(&self, CAUSE_HEAT, measured, THROTTLE_SW_THERMAL) ||
                 blame_lowered_limit(&self, entry, measured) ||
                 blame_software(&self, entry, health, measured) ||
                 (clock_is_low &&
                  (blame_throttle(&self, CAUSE_POWER_CAP, measured, THROTTLE_POWER_CAP) ||
                   blame_throttle(&self, CAUSE_CLOCK_SETTING, measured, THROTTLE_CLOCK_SETTING)));
    if (!found && !evidence_knows_throttle(measured) &&
        isnan(props_real(measured->sensors, KEY_CLOCK_MHZ)))
        self.cause = CAUSE_NO_SENSORS;
    return self;
}

diagnosis cause_of_slow_all_reduce(const run *record) {
    diagnosis self = {.cause = CAUSE_INTERCONNECT, .clock_lost = NAN, .per_clock_lost = NAN};
    for (size_t i = 0; i < json_array_size(record->devices); i++)
        if (blame_nvlinks(&self, record, props_text(json_array_get(record->devices, i), KEY_ID)))
            break;
    return self;
}

/* Returns a sentence, and a space after it, on how much of the shortfall the clock explains. */
static char *describe_split(double clock_lost, double per_clock_lost) {
    bool clock_is_low = round(clock_lost) >= 1, does_less = round(per_clock_lost) >= 1;
    if (clock_is_low && does_less)
        return xformat("Its clock was %.0f%% lower, and it did %.0f%% less work per clock. ",
                       clock_lost, per_clock_lost);
    if (clock_is_low)
        return xformat("Its clock was %.0f%% lower, which explains the loss. ", clock_lost);
    return does_less ? xformat("Its clock was normal, but it did %.0f%% less work per clock. ",
                               per_clock_lost)
                     : xstrdup("");
}

char *cause_explain(const diagnosis *self) {
    const cause_text *text = cause_describe(self->cause);
    char *split = describe_split(self->clock_lost, self->per_clock_lost);
    bool known = self->cause != CAUSE_UNKNOWN && self->cause != CAUSE_NO_SENSORS;
    char *whole = xformat("%s%s: %s%s%s; %s", split, known ? "Cause" : "Unexplained", text->words,
                          *self->readings ? ", " : "", self->readings, text->remedy);
    free(split);
    return whole;
}
