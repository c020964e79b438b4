#include "cli/output/log.h"

#include "base/clock.h"
#include "base/units.h"
#include "cli/output/message.h"
#include "cli/output/progress.h"

#include <math.h>
#include <stdlib.h>

#define PROGRESS_SECONDS 60.0

void log_finding(const finding *found) {
    say("%s %s %s: %s", clock_utc().text, found->device, verdict_name(found->verdict),
        found->message);
}

void log_progress(const case_view *views, size_t count) {
    static double next;
    double now = clock_now();
    if (next == 0)
        next = now + PROGRESS_SECONDS;
    if (now < next || isnan(views->seconds_left))
        return;
    next += PROGRESS_SECONDS * (1 + floor((now - next) / PROGRESS_SECONDS));
    for (const case_view *view = views; view < views + count; view++) {
        char *line = progress_line(view);
        short_text left = format_clock(view->seconds_left);
        if (!line)
            say("%s %-7s %s; %s left", clock_utc().text, view->so_far->device, view->step,
                left.text);
        else if (view->has_ended)
            say("%s %s", clock_utc().text, line);
        else
            say("%s %s; %s left", clock_utc().text, line, left.text);
        free(line);
    }
}
