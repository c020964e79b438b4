#include "transfer/copy/request.h"

#include "measure/axis.h"
#include "measure/measure.h"
#include "transfer/copy/plan.h"

#include <math.h>

#define LONG_RUN_SECONDS 300

static void tell_what_to_expect(const measure_context *context, const copy_request *asked,
                                const plan *cases) {
    bool duplex = false;
    for (size_t i = 0; i < cases->count; i++)
        duplex = duplex || props_bool(cases->cases[i]->params, KEY_DUPLEX);
    if (asked->duplex && !duplex)
        context->observer.notify(
            "warning: --duplex does nothing here, since no copy crosses a GPU's link");
    double seconds = (double)cases->group_count * copy_benchmark.sampling.min_seconds;
    if (seconds > LONG_RUN_SECONDS && cases->count <= MAX_CASES && !context->dry_run &&
        !context->sampling.iterations && !context->sampling.has_min_seconds)
        context->observer.notify(
            "%zu cases take over %.0f minutes; -s 256MiB or --min-time-ms 100 is quicker",
            cases->count, floor(seconds / 60));
}

status copy_measure(measure_context *context, const copy_request *asked) {
    if (asked->h2h &&
        json_array_size(asked->sizes) * json_array_size(measure_threads(context)) > MAX_CASES)
        return fail(STATUS_USAGE, "--bytes and --threads multiply to over 100,000 cases");
    status outcome = measure_select_devices(context);
    if (outcome != STATUS_OK)
        return outcome;
    plan cases = {0};
    copy_plan_sweep(&cases, context, asked);
    if (!cases.count)
        return fail(STATUS_UNSUPPORTED, "--no-h2h leaves no copy, since no GPU is selected");
    tell_what_to_expect(context, asked, &cases);
    outcome = measure_plan(context, &cases);
    plan_clear(&cases);
    return outcome;
}
