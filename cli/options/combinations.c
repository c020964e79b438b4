#include "cli/options/combinations.h"

status options_combinations(const options *given, const axis *table, json_t **combinations) {
    json_t *axes = json_object();
    for (const axis *row = table; row->name; row++)
        if (row->many && row->kind != AXIS_TEXT && options_list(given, row->name))
            props_set(axes, row->name, json_incref(options_list(given, row->name)));
    status outcome = axes_expand(axes, combinations);
    json_decref(axes);
    return outcome;
}
