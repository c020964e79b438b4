#include "transfer/remote/route.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define SHARED_MEMORY "posix,sysv,xpmem,cma,knem"

/* A lane is UCX's word for one transport and device of an endpoint. It is parsed from a line like
 * "lane[0]:  2:sysv/memory.0 md[2] -> md[2]/sysv/sysdev[255] am am_bw#0". */
typedef struct lane {
    char transport[32], device[48];
    bool shared, one_sided, messages;
} lane;

typedef enum lane_use { USE_MAPPING, USE_ONE_SIDED, USE_MESSAGES } lane_use;

static bool lane_parse(const char *text, const char *endpoint_info, lane *parsed) {
    char line[256], index[4], put[16];
    snprintf(line, sizeof line, "%.*s ", (int)strcspn(text, "\n"), text);
    if (sscanf(line, "lane[%3[0-9]]: %*[0-9]:%31[^/ ]/%47s", index, parsed->transport,
               parsed->device) != 3)
        return false;
    char *path_number = strrchr(parsed->device, '.');
    if (path_number)
        *path_number = '\0';
    snprintf(put, sizeof put, " put[%s]", index);
    parsed->shared = text_find(SHARED_MEMORY, parsed->transport) >= 0;
    parsed->messages = strstr(line, " am ") != NULL;
    parsed->one_sided = strstr(line, " rma") || strstr(endpoint_info, put);
    return true;
}

static bool lane_serves(const lane *self, lane_use use) {
    if (use == USE_MAPPING)
        return self->shared;
    return use == USE_MESSAGES ? self->messages : self->one_sided && !self->shared;
}

static bool collect(const char *endpoint_info, lane_use use, route *found) {
    for (const char *at = endpoint_info; (at = strstr(at, "lane[")); at++) {
        lane each;
        if (!lane_parse(at, endpoint_info, &each) || !lane_serves(&each, use))
            continue;
        size_t used = strlen(found->lanes);
        if (used == 0)
            snprintf(found->transport, sizeof found->transport, "%s",
                     each.shared ? "shm" : each.transport);
        snprintf(found->lanes + used, sizeof found->lanes - used, "%s%s/%s", used ? ", " : "",
                 each.transport, each.device);
    }
    return *found->lanes;
}

route route_parse(const char *endpoint_info, bool mapped) {
    route found = {.transport = "unknown"};
    if (!collect(endpoint_info, mapped ? USE_MAPPING : USE_ONE_SIDED, &found))
        found.emulated = collect(endpoint_info, USE_MESSAGES, &found);
    found.emulated = found.emulated || strcmp(found.transport, "tcp") == 0;
    return found;
}
