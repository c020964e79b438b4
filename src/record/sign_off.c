#include "record/sign_off.h"

const char *node_state_name(node_state state) {
    static const char *const names[NODE_STATE_COUNT] = {
        [NODE_PASSED] = "passed", [NODE_WARNED] = "warned", [NODE_UNCHECKED] = "unchecked",
        [NODE_FAULTY] = "faulty", [NODE_STALE] = "stale",   [NODE_INCOMPLETE] = "incomplete",
        [NODE_SILENT] = "silent",
    };
    return names[state];
}

node_state node_state_of(const json_t *node) {
    for (node_state each = 0; each < NODE_STATE_COUNT; each++)
        if (props_is(node, KEY_STATE, node_state_name(each)))
            return each;
    return NODE_INCOMPLETE;
}

const char *node_gap_name(node_gap gap) {
    static const char *const names[GAP_COUNT] = {
        [GAP_SPEED] = "speed",           [GAP_HEALTH] = "health",       [GAP_SENSORS] = "sensors",
        [GAP_SKIPPED] = "skipped",       [GAP_DEVICES] = "devices",     [GAP_DATE] = "date",
        [GAP_MEMORY] = "memory",         [GAP_SUSTAINED] = "sustained", [GAP_LINKS] = "links",
        [GAP_COMPARISON] = "comparison", [GAP_MOVED] = "moved",         [GAP_SHARED] = "shared",
    };
    return names[gap];
}

const run *sign_off_run(const run *const *runs, size_t count) {
    return count == 1 && props_is(runs[0]->details, KEY_SUBCOMMAND, SUBCOMMAND_COMPARE) &&
                   json_is_array(json_object_get(runs[0]->details, KEY_NODES))
               ? runs[0]
               : NULL;
}
