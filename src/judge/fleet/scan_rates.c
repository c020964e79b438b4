#include "judge/fleet/scan_rates.h"

#include "record/groups.h"
#include "record/hosts.h"

#include <math.h>
#include <string.h>

/* A scan saves one group for each rail, in their order. */
static const json_t *group_of(const run *record, const result *measured) {
    int64_t rail = props_int(measured->params, KEY_RAIL, -1);
    if (rail < 0 || strcmp(measured->benchmark, BENCHMARK_SCAN) != 0)
        return NULL;
    return json_array_get(json_object_get(record->details, KEY_GROUPS), (size_t)rail);
}

static const char *host_of(const json_t *member) {
    return json_string_value(json_array_get(member, MEMBER_HOST));
}

json_t *scan_rates_by_host(const run *record, const result *measured) {
    const json_t *members = json_object_get(group_of(record, measured), KEY_MEMBERS);
    json_t *rates = json_object();
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *each = json_array_get(members, i);
        if (host_of(each))
            props_set_real(rates, host_of(each), group_member_rate(each));
    }
    return rates;
}

static double missed_limit(const json_t *group, const char *host) {
    const json_t *members = json_object_get(group, KEY_MEMBERS);
    double limit = props_real(group, KEY_FAIL_BELOW);
    for (size_t i = 0; host && i < json_array_size(members); i++) {
        const json_t *each = json_array_get(members, i);
        if (host_of(each) && strcmp(host_of(each), host) == 0)
            return group_member_rate(each) < limit ? limit : NAN;
    }
    return NAN;
}

double scan_rate_to_clear(const run *record, const result *measured, const finding *found) {
    if (strcmp(found->kind, "slow") != 0)
        return NAN;
    const char *scope = props_text(found->details, KEY_SCOPE);
    if (!scope)
        return missed_limit(group_of(record, measured), finding_blamed_host(record, found));
    bool is_its_case =
        props_is(measured->params, KEY_SCOPE, scope) &&
        props_int(measured->params, KEY_RAIL, -1) == props_int(found->details, KEY_RAIL, -1);
    return is_its_case ? props_real(found->details, KEY_LIMIT_GBS) : NAN;
}
