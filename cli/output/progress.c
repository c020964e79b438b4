#include "cli/output/progress.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <unistr.h>

enum { BAR_WIDTH = 24 };
#define REDRAW_SECONDS 0.08

static int lines_drawn;
static json_t *pinned; /* a list of lines, or NULL */

void progress_pin(const char *line) {
    pinned = pinned ? pinned : json_array();
    list_add(pinned, value_text(line));
}

void progress_unpin(void) {
    json_decref(pinned);
    pinned = NULL;
}

void progress_erase(void) {
    if (lines_drawn > 1)
        fprintf(stderr, "\033[%dA", lines_drawn - 1);
    if (lines_drawn > 0)
        fputs("\r\033[J", stderr);
    lines_drawn = 0;
}

/* Takes over `text`. A line that wrapped could not be erased, so it is cut to the window, between
 * two words if it has any. */
static void draw_line(char *text, int columns) {
    char *safe = text_printable(text);
    size_t room = strnlen(safe, (size_t)columns - 1);
    const char *space = safe[room] ? memrchr(safe, ' ', room + 1) : NULL;
    room = space ? (size_t)(space - safe) : room;
    const char *split = (const char *)u8_check((const uint8_t *)safe, room); /* a cut character */
    int length = (int)(split ? (size_t)(split - safe) : room);
    fprintf(stderr, "%s%.*s", lines_drawn++ ? "\n" : "", length, safe);
    free(safe);
    free(text);
}

char *progress_line(const case_view *view) {
    if (!*view->status_line && !view->trouble)
        return NULL;
    const char *state = view->trouble ? view->trouble : view->has_ended ? "done" : "ok";
    bool is_at_work = *view->status_line && !view->has_ended;
    return xformat("%-7s %s%s%s", view->so_far->device, state, is_at_work ? "  " : "",
                   is_at_work ? view->status_line : "");
}

void progress_draw(size_t done, size_t total, const case_view *views, size_t count) {
    static double last_drawn;
    if (clock_now() - last_drawn < REDRAW_SECONDS)
        return;
    last_drawn = clock_now();
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0 || window.ws_row == 0)
        window = (struct winsize){.ws_row = 24, .ws_col = 80};

    progress_erase();
    for (size_t i = 0; i < json_array_size(pinned) && lines_drawn + 2 < window.ws_row; i++)
        draw_line(xstrdup(json_string_value(json_array_get(pinned, i))), window.ws_col);
    const case_view *slowest = views;
    double fraction = (double)done;
    for (size_t i = 0; i < count; i++) {
        fraction += views[i].fraction;
        if (views[i].fraction < slowest->fraction)
            slowest = &views[i];
        char *line = lines_drawn + 2 < window.ws_row ? progress_line(&views[i]) : NULL;
        if (line)
            draw_line(line, window.ws_col);
    }
    fraction = fmin(1, fraction / (double)total);
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < fraction * BAR_WIDTH ? '#' : '.';
    char left[64] = "";
    if (!isnan(slowest->seconds_left))
        snprintf(left, sizeof left, "  %s left", format_clock(slowest->seconds_left).text);
    /* Cases that all run at once, as those of a burn do, are not counted off. */
    char place[64] = "";
    if (count < total)
        snprintf(place, sizeof place, "  %zu/%zu", done + 1, total);
    draw_line(xformat("[%s] %3.0f%%%s%s  %s: %s", bar, 100 * fraction, place, left,
                      slowest->so_far->device, slowest->step),
              window.ws_col);
}
