/* Adds a health finding in the form that all the rules share. */
#include "judge/node/health/rules.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/node/hardware.h"
#include "judge/node/summary.h"

#include <stdlib.h>

/* These causes say how the machine is set up, not that it is damaged. */
#define CONFIG_CAUSES "power_limit,other_process,slow_slot," HARDWARE_ECC_OFF "," HARDWARE_UNREAD

/* The module is the GPU's position on an SXM board. */
static char *describe_slot(const json_t *entry) {
    const char *address = props_text(entry, KEY_PCI);
    long long module = props_int(entry, KEY_MODULE_ID, -1);
    if (!address)
        return xstrdup("");
    return module < 0 ? xformat(" (PCI %s)", address)
                      : xformat(" (PCI %s, module %lld)", address, module);
}

finding *health_report(const health_subject *gpu, verdict outcome, const char *cause_name,
                       const char *brief, const char *remedy, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *seen = xformat_list(format, arguments);
    va_end(arguments);
    char *slot = describe_slot(gpu->entry);
    bool is_config = text_find(CONFIG_CAUSES, cause_name) >= 0;
    finding *added = run_add_finding(gpu->record, outcome, is_config ? "config" : "health", gpu->id,
                                     "%s%s; %s", seen, slot, remedy);
    summary_set_brief(added, "%s", brief);
    props_set_text(added->details, KEY_CAUSE, cause_name);
    if (gpu->logs && !is_config)
        added->event = xformat("%s: %s", cause_name, format);
    free(slot);
    free(seen);
    return added;
}
