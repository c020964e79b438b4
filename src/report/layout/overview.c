#include "report/layout/overview.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/likeness.h"
#include "report/layout/wrap.h"

#include <stdlib.h>
#include <string.h>

/* A loaded file could give every result another type, so the figures of a line are limited. */
enum { MAX_FIGURES = 32 };

typedef struct figure {
    const char *name;
    const result *shown;
} figure;

/* Returns what the line calls this result, or NULL if it is not in the line. */
static const char *name_of(const result *item) {
    static const char *const routes[] = {
        [ROUTE_H2D] = "h2d", [ROUTE_D2H] = "d2h", [ROUTE_PEER] = "peer", [ROUTE_LOCAL] = "d2d"};
    if (strcmp(item->benchmark, BENCHMARK_GEMM) == 0)
        return props_text(item->params, KEY_DTYPE);
    route way = likeness_route(item);
    return way == ROUTE_LOCAL && result_is_on(item, "cpu") ? "memory copy" : routes[way];
}

static bool is_proven(const result *item) {
    return result_has_rate(item) && item->verified && item->unit;
}

/* The fastest verified rate is shown, but it never hides a wrong result. */
static bool replaces(const result *item, const result *shown) {
    if (shown->status == RESULT_WRONG || item->status == RESULT_WRONG)
        return item->status == RESULT_WRONG;
    return is_proven(item) && (!is_proven(shown) || item->rate.median > shown->rate.median);
}

static size_t collect_figures(const run *record, const char *id, figure *figures) {
    size_t count = 0;
    for (size_t i = 0; i < record->result_count; i++) {
        const result *item = record->results[i];
        const char *name = result_is_on(item, id) ? name_of(item) : NULL;
        if (!name)
            continue;
        size_t at = 0;
        while (at < count && strcmp(figures[at].name, name) != 0)
            at++;
        if (at == count && count < MAX_FIGURES)
            figures[count++] = (figure){name, item};
        else if (at < count && replaces(item, figures[at].shown))
            figures[at].shown = item;
    }
    return count;
}

/* Returns NULL for a result with no rate to show. */
static const char *unit_of(const result *item) {
    return is_proven(item) ? rate_scale_for(item->rate.median, item->unit).unit : NULL;
}

static char *describe_figure(const figure *self, bool with_unit) {
    static const char *const words[] = {[RESULT_OK] = "not verified",
                                        [RESULT_SKIPPED] = "skipped",
                                        [RESULT_ERROR] = "not measured",
                                        [RESULT_WRONG] = "WRONG"};
    const result *item = self->shown;
    if (!is_proven(item))
        return xformat("%s %s", self->name, words[item->status]);
    double rate = item->rate.median;
    return xformat("%s %s", self->name,
                   with_unit ? format_rate(rate, item->unit).text
                             : format_number(rate / rate_scale_for(rate, item->unit).divisor).text);
}

/* Neighbours with the same unit give it only once, after the last of them. Products do that only
 * in the `compact` form. */
static char *describe_device(const char *id, const figure *figures, size_t count, bool compact) {
    char *line = xformat("%s:", id);
    const char *separator = " ";
    for (size_t i = 0; i < count; i++) {
        const result *item = figures[i].shown, *next = i + 1 < count ? figures[i + 1].shown : NULL;
        bool shares_unit = next && unit_of(item) && unit_of(next) &&
                           strcmp(unit_of(item), unit_of(next)) == 0 &&
                           (compact || likeness_route(item) != ROUTE_NONE);
        char *part = describe_figure(&figures[i], !shares_unit);
        text_append(&line, separator, part);
        free(part);
        separator = next && strcmp(next->benchmark, item->benchmark) == 0 ? ", " : "; ";
    }
    return line;
}

void overview_draw_rates(const run *record, page *target) {
    if (!props_is(record->details, KEY_SUBCOMMAND, "") || !json_array_size(record->command))
        return;
    for (size_t i = 0; i < json_array_size(record->devices); i++) {
        const char *id = props_text(json_array_get(record->devices, i), KEY_ID);
        figure figures[MAX_FIGURES];
        size_t count = collect_figures(record, id, figures);
        if (!count)
            continue;
        char *line = describe_device(id, figures, count, false);
        if (target->width && wrap_width(line) > target->width) {
            free(line);
            line = describe_device(id, figures, count, true);
        }
        page_closing(target, TONE_PLAIN, line);
        free(line);
    }
}
