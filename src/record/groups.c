#include "record/groups.h"

#include <math.h>

json_t *group_create(const char *title, const char *unit, double median, double warn_below,
                     double fail_below) {
    json_t *group = json_object();
    props_set_text(group, KEY_TITLE, title);
    props_set_text(group, KEY_UNIT, unit);
    props_set_real(group, KEY_MEDIAN, median);
    props_set_real(group, KEY_WARN_BELOW, warn_below);
    props_set_real(group, KEY_FAIL_BELOW, fail_below);
    props_set(group, KEY_MEMBERS, json_array());
    return group;
}

void group_add_member(json_t *group, const char *host, const char *device_id, double rate,
                      verdict mark) {
    json_t *member = json_array();
    list_add(member, value_text(host));
    list_add(member, value_text(device_id));
    list_add(member, value_real(rate));
    list_add(member, value_text(mark == VERDICT_PASS ? NULL : verdict_name(mark)));
    list_add(json_object_get(group, KEY_MEMBERS), member);
}

double group_member_rate(const json_t *member) {
    const json_t *rate = json_array_get(member, MEMBER_RATE);
    return json_is_number(rate) ? json_number_value(rate) : NAN;
}
