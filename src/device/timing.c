#include "device/timing.h"

#include "base/clock.h"

status stream_time(stream *queue, timing_clock source, timed_work *work, void *argument,
                   double *seconds) {
    const device_ops *ops = queue->device->ops;
    status outcome = source == BY_HOST ? ops->wait(queue) : ops->start_timer(queue);
    double started = source == BY_HOST ? clock_now() : 0;
    if (outcome == STATUS_OK)
        outcome = work(argument);
    if (outcome != STATUS_OK)
        return outcome;
    if (source == BY_DEVICE)
        return ops->stop_timer(queue, seconds);
    outcome = ops->wait(queue);
    *seconds = clock_now() - started;
    return outcome;
}
