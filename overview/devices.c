#include "overview/devices.h"

#include "device/cpu/cpu.h"
#include "overview/libraries.h"

status overview_list_devices(measure_context *context) {
    status_keeper first = {0};
    status_keep(&first, measure_select_devices(context));
    if (first.first == STATUS_STOPPED)
        return status_kept(&first);
    /* A broken driver is an error, but the rest is still worth listing. */
    if (first.first != STATUS_OK)
        measure_list_device(context, cpu_device());
    for (size_t i = 0; i < context->devices.count; i++)
        if (context->devices.items[i]->fault)
            run_add_finding(context->record, VERDICT_INCOMPLETE, "missing",
                            context->devices.items[i]->id, "%s", context->devices.items[i]->fault);
    json_t *rows = json_array();
    props_set(context->record->tables, "libraries", rows);
    status_keep(&first, libraries_list(rows));
    return status_kept(&first);
}
