/* Finds a reference among the minimum rates that the user demands. */
#include "judge/node/references/references.h"

#include "judge/likeness.h"
#include "judge/node/limit.h"

#include <string.h>

expectation expectation_of_limit(const json_t *row) {
    double least = props_real(row, KEY_MIN);
    if (props_text(row, KEY_OPTION))
        return expectation_make(least, 1, 1, "%s", props_text(row, KEY_OPTION));
    const char *file = props_text(row, KEY_FILE), *slash = strrchr(file, '/');
    return expectation_make(least, 1, 1, "%.100s, line %lld", slash ? slash + 1 : file,
                            (long long)props_int(row, KEY_LINE, 0));
}

expectation expectation_by_limits(const run *record, const result *measured, const json_t *limits) {
    expectation highest = EXPECTATION_NONE;
    for (size_t i = 0; i < json_array_size(limits); i++) {
        const json_t *row = json_array_get(limits, i);
        if (limit_applies(row, likeness_device(record, measured), measured) &&
            !(props_real(row, KEY_MIN) <= highest.rate))
            highest = expectation_of_limit(row);
    }
    return highest;
}
