#include "device/health.h"

health_watch *health_start(const device *subject) {
    const vendor_ops *ops = vendors[subject->vendor].ops;
    return ops->start_health ? ops->start_health(subject) : NULL;
}

json_t *health_poll(health_watch *watch, bool with_counters) {
    return vendors[watch->vendor].ops->poll_health(watch, with_counters);
}

json_t *health_stop(health_watch *watch) {
    return vendors[watch->vendor].ops->stop_health(watch);
}
