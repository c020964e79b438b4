#include "report/layout/page.h"

#include "base/alloc.h"
#include "base/text.h"

#include <stdlib.h>

static char *printable(const char *text) {
    return text_printable(text ? text : "");
}

void page_heading(page *self, int level, const char *title, const char *detail) {
    char *safe_title = printable(title), *safe_detail = printable(detail);
    self->ops->heading(self, level, safe_title, safe_detail);
    free(safe_detail);
    free(safe_title);
}

void page_note(page *self, tone shade, const char *mark, const char *text) {
    char *safe_mark = printable(mark), *safe_text = printable(text);
    if (*safe_mark || *safe_text)
        self->ops->note(self, shade, safe_mark, safe_text);
    free(safe_text);
    free(safe_mark);
}

void page_table(page *self, grid *cells) {
    if (cells->row_count)
        self->ops->table(self, cells);
    grid_clear(cells);
}

void page_closing(page *self, tone shade, const char *text) {
    char *safe = printable(text);
    if (*safe)
        self->ops->closing(self, shade, safe);
    free(safe);
}

void page_code(page *self, const json_t *lines) {
    size_t count = json_array_size(lines);
    char **safe = xcalloc(count + 1, sizeof *safe);
    for (size_t i = 0; i < count; i++)
        safe[i] = printable(json_string_value(json_array_get(lines, i)));
    self->ops->code(self, (const char *const *)safe, count);
    for (size_t i = 0; i < count; i++)
        free(safe[i]);
    free((void *)safe);
}

bool page_fits(const page *self, const grid *cells) {
    return !self->width || grid_width(cells) <= self->width;
}
