/* Finds the bandwidth that a memory kernel, a copy or an all-reduce should reach on a model. */
#include "judge/node/references/model.h"

#include "judge/likeness.h"
#include "judge/node/evidence.h"

#include <string.h>

static expectation of_memory(const json_t *gpu, const result *measured) {
    const gpu_model *known = evidence_spec(gpu).model;
    double peak = props_real(gpu, KEY_PEAK_GBS);
    /* The shares are of the datasheet's peak, and release 0.1.0 saved twice that for a GB10. */
    if (known && known->memory_gbs > 0 && peak > known->memory_gbs)
        peak = known->memory_gbs;
    if (!props_is(measured->params, KEY_METHOD, "tuned") ||
        !(measured->work >= LEAST_CACHE_MULTIPLE * props_real(gpu, KEY_CACHE_BYTES)) ||
        !lasts_long_enough(2 * measured->work, peak))
        return EXPECTATION_NONE;
    model_figure share = known && known->memory.value > 0
                             ? known->memory
                             : (model_figure){100 * MEMORY_SHARE, false};
    return expectation_make(share.value / 100 * peak, MODEL_WARN_SHARE, fail_share(share),
                            "%.0f%% of the memory's peak", share.value);
}

static bool is_plain_copy(const result *measured) {
    return props_is(measured->params, KEY_METHOD, "async") &&
           !props_is(measured->params, KEY_MEMORY, "pageable") &&
           !props_bool(measured->params, KEY_DUPLEX) && !props_bool(measured->params, KEY_TOGETHER);
}

/* A smaller message gives less bandwidth, but it cannot take longer than a full-size one. So the
 * expected rate falls in proportion to the size. */
static double share_for_size(double bytes, double full_rate_bytes) {
    return fmin(1, bytes / full_rate_bytes);
}

/* Returns the least that NVLinks give, however the machine is wired. A hypervisor may withhold
 * them, so a guest only warns. */
static expectation of_any_wiring(const json_t *gpu, double gbs) {
    if (!(gbs > 0))
        return EXPECTATION_NONE;
    return expectation_make(ANY_WIRING_SHARE * gbs, MODEL_WARN_SHARE,
                            evidence_in_guest(gpu) ? 0 : WEAK_FAIL_SHARE,
                            "the least that its NVLinks should give");
}

/* The expectation follows from what the slot allows, so a link that has trained down falls short. A
 * virtual machine may have a slower link than it shows: AWS's p5 has Gen4 x8 above each Gen5
 * x16. */
static expectation of_host_link(const json_t *gpu, const result *measured) {
    const gpu_model *known = evidence_spec(gpu).model;
    if (known && known->has_own_host_link)
        return of_any_wiring(gpu, known->host_link_gbs *
                                      share_for_size(measured->work, FULL_RATE_COPY_BYTES));
    pcie_link link = evidence_slowest_link(gpu);
    double width = props_real(measured->sensors, KEY_PCIE_WIDTH);
    if (width < link.width && evidence_wired_narrow(gpu, width))
        link = evidence_pcie_link(link.generation, width);
    double rate = PCIE_SHARE * link.gbs;
    if (!evidence_on_pcie(gpu) || !lasts_long_enough(measured->work, rate))
        return EXPECTATION_NONE;
    bool hidden = evidence_in_guest(gpu);
    return expectation_make(rate, MODEL_WARN_SHARE, hidden ? 0 : MODEL_FAIL_SHARE,
                            "%.0f%% of PCIe Gen%.0f x%.0f%s", 100 * PCIE_SHARE, link.generation,
                            link.width, hidden ? "; a hypervisor may hide a slower link" : "");
}

/* Where no peer copy of the model was published, its all-reduce shows what the links carry. */
static expectation of_peer(const run *record, const json_t *gpu, const result *measured) {
    const gpu_model *known = evidence_spec(gpu).model;
    if (!likeness_pair_has_nvlinks(record, measured))
        return EXPECTATION_NONE;
    double gbs = known->peer.value > 0 ? known->peer.value : known->all_reduce.value;
    if (known->peer.value == 0 || likeness_pair_may_be_slower(record, measured) ||
        !lasts_long_enough(measured->work / 4, gbs))
        return of_any_wiring(gpu, gbs * share_for_size(measured->work, FULL_RATE_COPY_BYTES));
    return expectation_make(known->peer.value, MODEL_WARN_SHARE, fail_share(known->peer),
                            "the figure for a board of %s", known->title);
}

expectation expectation_of_transfer(const run *record, const json_t *gpu, const result *measured) {
    if (strcmp(measured->benchmark, BENCHMARK_KERNEL) == 0)
        return of_memory(gpu, measured);
    if (is_plain_copy(measured) && likeness_is_host_link(measured))
        return of_host_link(gpu, measured);
    if (is_plain_copy(measured) && likeness_route(measured) == ROUTE_PEER)
        return of_peer(record, gpu, measured);
    return EXPECTATION_NONE;
}

/* A display card beside a board, or a slice of a GPU, has no NVLinks. */
static bool all_are_whole_and_alike(const run *record, const json_t *gpu) {
    for (size_t i = 0; i < json_array_size(record->devices); i++) {
        const json_t *other = json_array_get(record->devices, i);
        if (props_is(other, KEY_KIND, "gpu") && !evidence_same_model(gpu, other))
            return false;
    }
    return !model_is_slice(props_text(gpu, KEY_NAME));
}

static expectation of_board(const run *record, const json_t *gpu, int64_t ranks, double bytes) {
    const gpu_model *known = evidence_spec(gpu).model;
    if (!known || known->all_reduce.value == 0 || !all_are_whole_and_alike(record, gpu) ||
        (ranks != known->board_gpus && known->wiring != NVLINK_UNIFORM))
        return EXPECTATION_NONE;
    double part = share_for_size(bytes, MODEL_ALL_REDUCE_BYTES);
    double gbs = part * known->all_reduce.value;
    if (ranks != known->board_gpus)
        return of_any_wiring(gpu, gbs);
    return expectation_make(gbs, MODEL_WARN_SHARE, fail_share(known->all_reduce),
                            "the figure for a board of %d %s%s", known->board_gpus, known->title,
                            part < 1 ? ", scaled to this small message" : "");
}

/* Where the model has no figure, the run's own copies between GPUs show what the links carry. */
static expectation of_own_links(const run *record, const result *measured) {
    double slowest = NAN;
    for (size_t i = 0; i < record->result_count; i++)
        if (likeness_route(record->results[i]) == ROUTE_PEER && result_has_rate(record->results[i]))
            slowest = fmin(slowest, result_speed(record->results[i]));
    double gbs = ALL_REDUCE_SHARE_OF_PEER * slowest;
    if (!(measured->work / (gbs * 1e9) >= SHORTEST_ALL_REDUCE_SECONDS))
        return EXPECTATION_NONE;
    return expectation_make(gbs, ALL_REDUCE_SHARE_TO_WARN, ALL_REDUCE_SHARE_TO_FAIL,
                            "%.0f%% of the slowest copy between the GPUs",
                            100 * ALL_REDUCE_SHARE_OF_PEER);
}

expectation expectation_of_all_reduce(const run *record, const json_t *gpu,
                                      const result *measured) {
    bool is_alone = likeness_is_collective(measured);
    double bytes = is_alone ? props_real(measured->params, KEY_SIZE_BYTES)
                            : props_real(measured->details, KEY_MESSAGE_BYTES);
    int64_t ranks = props_int(measured->params, is_alone ? KEY_RANKS : KEY_SHARDS, 0);
    if (!(bytes > 0) || ranks < 2 || props_int(measured->params, KEY_HOSTS, 0) != 1 ||
        (is_alone ? props_bool(measured->details, KEY_BELOW_LARGEST)
                  : isnan(result_metric(measured, KEY_BUS_BANDWIDTH))))
        return EXPECTATION_NONE;
    expectation self = of_board(record, gpu, ranks, bytes);
    if (is_alone)
        return isnan(self.rate) ? of_own_links(record, measured) : self;
    self.is_of_all_reduce = !isnan(self.rate);
    return self;
}
