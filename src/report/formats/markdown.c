/* Writes the layout as GitHub-flavoured Markdown. */
#include "report/layout/layout.h"
#include "report/writers.h"

#include <ctype.h>
#include <string.h>

/* Tells whether the character at `at` could begin markup or a bare link in that position. */
static bool is_markup(const char *text, const char *at) {
    size_t before = (size_t)(at - text);
    if (strchr("\\`*[]<|&~$@#", *at))
        return true;
    if (*at == '_')
        return !(before && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]));
    if (*at == ':')
        return at[1] == '/';
    if (*at == '.' && before >= 3 && strncasecmp(at - 3, "www", 3) == 0)
        return true;
    if (*at == '.' || *at == ')')
        return before && strspn(text, "0123456789") == before && (at[1] == ' ' || !at[1]);
    return !before && strchr("+->=", *at);
}

static void put_text(FILE *out, tone shade, const char *text) {
    text = text ? text + strspn(text, " ") : "";
    bool bold = *text && (shade == TONE_STRONG || shade == TONE_BAD);
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    fputs(bold ? "**" : "", out);
    for (const char *at = text; at < text + length; at++) {
        /* Not every dialect honours a backslash before these two, but all read an entity as
         * text. */
        if (*at == '<' || *at == '&') {
            fputs(*at == '<' ? "&lt;" : "&amp;", out);
            continue;
        }
        if (is_markup(text, at))
            fputc('\\', out);
        fputc(*at, out);
    }
    fputs(bold ? "**" : "", out);
}

static void markdown_heading(page *self, int level, const char *title, const char *detail) {
    fprintf(self->out, "%.*s ", level, "###");
    put_text(self->out, TONE_PLAIN, title);
    fputs(*detail ? ": " : "", self->out);
    put_text(self->out, TONE_PLAIN, detail);
    fputs("\n\n", self->out);
}

static void markdown_note(page *self, tone shade, const char *mark, const char *text) {
    put_text(self->out, TONE_STRONG, mark);
    fputs(*mark ? " " : "", self->out);
    put_text(self->out, *mark ? TONE_PLAIN : shade, text);
    fputs("\n\n", self->out);
}

static void markdown_closing(page *self, tone shade, const char *text) {
    markdown_note(self, shade == TONE_PLAIN ? shade : TONE_STRONG, "", text);
}

/* Nothing in an indented block can end it or be taken for markup. */
static void markdown_code(page *self, const char *const *lines, size_t count) {
    for (size_t i = 0; i < count; i++)
        fprintf(self->out, "    %s\n", lines[i]);
    fputc('\n', self->out);
}

static void put_cell(FILE *out, tone shade, const char *text) {
    fputs("| ", out);
    put_text(out, shade, text);
    fputc(' ', out);
}

static void markdown_table(page *self, const grid *cells) {
    bool remarks = grid_has_remarks(cells);
    for (size_t j = 0; j < cells->column_count; j++)
        if (cells->columns[j].used)
            put_cell(self->out, TONE_PLAIN, cells->columns[j].title);
    fputs(remarks ? "| status |\n" : "|\n", self->out);
    for (size_t j = 0; j < cells->column_count; j++)
        if (cells->columns[j].used)
            fputs(cells->columns[j].flags & COLUMN_RIGHT ? "|---:" : "|---", self->out);
    fputs(remarks ? "|---|\n" : "|\n", self->out);
    for (const grid_row *row = cells->rows; row < cells->rows + cells->row_count; row++) {
        for (size_t j = 0; j < cells->column_count; j++)
            if (cells->columns[j].used)
                put_cell(self->out, row->cells[j].tone, row->cells[j].text);
        if (remarks)
            put_cell(self->out, row->remark.tone, row->remark.text);
        fputs("|\n", self->out);
    }
    fputc('\n', self->out);
}

status write_markdown(FILE *out, const run *const *runs, size_t count, const report_style *style) {
    static const page_ops ops = {markdown_heading, markdown_note, markdown_table, markdown_closing,
                                 markdown_code};
    (void)style;
    page self = {.ops = &ops, .out = out};
    layout_whole(&self, runs, count);
    return STATUS_OK;
}
