#include "gemm/rested.h"

#include "base/clock.h"
#include "device/timing.h"
#include "thread/watchdog.h"

#include <math.h>

/* bench/gpu_peers.py gives PyTorch this whole rest, and the same number of products. */
#define REST_SECONDS 1.0
#define PRODUCTS 10
/* Ten products shorter than this range are too brief to time well. Ten longer ones take over a
 * second, which is continuous load again. */
#define SHORTEST_PRODUCT_SECONDS 2e-5
#define LONGEST_PRODUCT_SECONDS 0.1

static status run_products(void *product) {
    return workload_run(product, PRODUCTS);
}

/* One untimed product first raises the clock from idle, and keeps the first launch out of the timed
 * span. */
static status time_products(workload *product, double *seconds) {
    status outcome = workload_run(product, 1);
    if (outcome == STATUS_OK)
        outcome = workload_poison(product, product->operands.c);
    if (outcome == STATUS_OK)
        outcome = stream_time(product->stream, BY_DEVICE, run_products, product, seconds);
    return outcome;
}

status rested_measure(trial *measured, workload *product, double idle_since) {
    result *notes = measured->result;
    if (measured->device->kind == DEVICE_CPU || notes->seconds.median < SHORTEST_PRODUCT_SECONDS ||
        notes->seconds.median > LONGEST_PRODUCT_SECONDS)
        return STATUS_OK;
    watchdog_step("resting the GPU");
    /* The rest is no longer than the case has taken so far, so it at most doubles the time of a
     * sweep. */
    double rest = fmin(REST_SECONDS, idle_since - measured->started);
    clock_sleep(fmax(0, idle_since + rest - clock_now()));
    watchdog_step("timing the rested products");
    double seconds = 0;
    status outcome = time_products(product, &seconds);
    if (outcome == STATUS_OK)
        outcome = workload_verify(product, product->operands.c);
    if (outcome != STATUS_OK)
        return outcome;
    result_set_metric(notes, "rested", result_rate(notes->work, seconds / PRODUCTS), UNIT_GFLOPS);
    result_label(notes, "the rate is under continuous load; rested is ten products after a "
                        "pause, like most published figures");
    return STATUS_OK;
}
