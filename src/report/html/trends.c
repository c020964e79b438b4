/* Gathers the rows of a trend's first devices, which trends.js plots. */
#include "report/html/pictures.h"

#include "base/text.h"
#include "report/layout/trend.h"

#include <stdlib.h>

enum { MOST_PLOTTED = 64 };

json_t *trends_of(const layout *report) {
    const run *record = trend_run(report->runs, report->count);
    json_t *devices = json_array(), *device = NULL, *row;
    const json_t *rows = record ? json_object_get(record->tables, KEY_TREND) : NULL;
    size_t position;
    json_array_foreach (rows, position, row) {
        const char *identity = props_text(row, KEY_IDENTITY);
        if (!identity)
            continue;
        if (!props_is(device, KEY_IDENTITY, identity)) {
            if (json_array_size(devices) == MOST_PLOTTED)
                break;
            device = json_pack("{sss[]}", KEY_IDENTITY, identity, "rows");
            list_add(devices, device);
        }
        char *title = NULL;
        text_append(&title, " ", props_text(row, KEY_HOST));
        text_append(&title, " ", props_text(row, KEY_DEVICE));
        text_append(&title, ": ", props_text(row, KEY_STATE));
        props_set_text(device, KEY_TITLE, title);
        free(title);
        list_add(json_object_get(device, "rows"), json_incref(row));
    }
    return devices;
}
