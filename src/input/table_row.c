#include "input/table_row.h"

#include "base/alloc.h"

#include <csv.h>
#include <string.h>

/* What libcsv's callbacks fill in. */
typedef struct row {
    json_t *cells;
    bool ended;
} row;

bool row_is_comment(const row_cursor *self) {
    /* A spreadsheet's error values start with # too, and their rows must not vanish. */
    static const char *const errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!"};
    const char *line = self->at + strspn(self->at, " \t");
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (strncmp(line, errors[i], strlen(errors[i])) == 0)
            return false;
    /* A spreadsheet quotes a comment that holds a separator, and Markdown fences a table. */
    return *line == '#' || strncmp(line, "\"# ", 3) == 0 || strncmp(line, "```", 3) == 0;
}

void row_skip_line(row_cursor *self) {
    self->at += strcspn(self->at, "\n");
    self->at += *self->at == '\n';
    self->line++;
}

/* libcsv keeps the spaces inside quotes, so they are trimmed here. */
static void add_cell(void *cell, size_t length, void *into) {
    const char *start = cell;
    while (length > 0 && strchr(" \t\n", start[length - 1]))
        length--;
    for (; length > 0 && strchr(" \t\n", *start); length--)
        start++;
    list_add(((row *)into)->cells, json_stringn_nocheck(start, length));
}

static void end_row(int terminator, void *into) {
    (void)terminator;
    ((row *)into)->ended = true;
}

static int is_hash(unsigned char byte) {
    return byte == '#';
}

/* Whether the # at `at` starts a comment after unquoted text. The # in "#3" or "C# test" does not.
 * A line that starts with "# " is a comment as a whole, so there is a byte before this one. */
static bool starts_comment(const char *at, char separator) {
    return at[1] == ' ' && (at[-1] == ' ' || at[-1] == '\t' || at[-1] == separator);
}

/* libcsv is given one byte at a time, because its settings depend on the cell. It is strict in a
 * quoted cell only, so that an unquoted one may hold a quote, as in `5" disk`. It ends the row at
 * the # of a comment, unless that is between quotes. `parser->quoted` is libcsv's own record of
 * whether the cell began with a quote. This function stops at the byte that ends the row. */
static status parse_cells(struct csv_parser *parser, row_cursor *self, json_t *cells) {
    row taken = {cells, false};
    for (; *self->at; self->at++) {
        bool hash_ends_row =
            *self->at == '#' && (parser->quoted || starts_comment(self->at, self->separator));
        csv_set_opts(parser, CSV_REPALL_NL | (parser->quoted ? CSV_STRICT : 0));
        csv_set_term_func(parser, hash_ends_row ? is_hash : NULL);
        if (csv_parse(parser, self->at, 1, add_cell, end_row, &taken) != 1)
            return fail(STATUS_USAGE, "text follows a closing quote; write a quote inside as \"\"");
        if (taken.ended)
            return STATUS_OK;
        self->line += *self->at == '\n';
    }
    csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(parser, add_cell, end_row, &taken) != 0)
        return fail(STATUS_USAGE, "a quote is never closed");
    return STATUS_OK;
}

status row_split(row_cursor *self, json_t *cells) {
    struct csv_parser parser;
    require_zero(csv_init(&parser, 0), "csv_init");
    csv_set_delim(&parser, (unsigned char)self->separator);
    status outcome = row_is_comment(self) ? STATUS_OK : parse_cells(&parser, self, cells);
    csv_free(&parser);
    row_skip_line(self);
    for (size_t count = json_array_size(cells);
         count > 0 && json_string_length(json_array_get(cells, count - 1)) == 0; count--)
        require_zero(json_array_remove(cells, count - 1), "json_array_remove");
    return outcome;
}

/* The offsets of a word in its line. Past the last word, the two are equal. */
typedef struct word_span {
    size_t start, end;
} word_span;

/* A unit in brackets belongs to the name before it, as in "time (usec)". */
static word_span word_after(const char *line, size_t offset, bool is_header) {
    size_t start = offset + strspn(line + offset, " \t");
    size_t end = line[start] == '#' ? start : start + strcspn(line + start, " \t\n");
    if (is_header && end > start && strncmp(line + end, " (", 2) == 0)
        end += 1 + strcspn(line + end + 1, " \t\n");
    return (word_span){start, end};
}

static bool is_word(word_span span) {
    return span.end > span.start;
}

/* Counts a line's words, up to `most`, and notes whether any of them is padded to line up. */
static size_t count_words(const char *line, bool is_header, size_t most, bool *is_padded) {
    size_t count = 0, last_end = 0;
    for (word_span word = word_after(line, 0, is_header); is_word(word) && count < most;
         word = word_after(line, last_end, is_header), count++) {
        *is_padded |= count > 0 && word.start > last_end + 1;
        last_end = word.end;
    }
    return count;
}

static json_t *cell_of(const char *line, word_span word) {
    return json_stringn_nocheck(line + word.start, word.end - word.start);
}

static void add_lined_up(const char *line, const char *header, bool is_padded, json_t *cells) {
    word_span word = word_after(line, 0, false);
    for (word_span name = word_after(header, 0, true); is_word(name);
         name = word_after(header, name.end, true)) {
        bool is_first = json_array_size(cells) == 0;
        while (!is_first && is_word(word) && word.end <= name.start)
            word = word_after(line, word.end, false);
        if (is_padded && !is_word(word))
            return;
        bool lines_up = is_padded && (word.start == name.start || word.end == name.end);
        if (is_padded && word.start >= name.end)
            list_add(cells, json_string(""));
        else
            list_add(cells, is_first || lines_up ? cell_of(line, word) : json_null());
    }
}

void row_split_words(row_cursor *self, const char *header, json_t *cells) {
    const char *line = row_is_comment(self) ? "" : self->at;
    row_skip_line(self);
    bool is_padded = false;
    size_t words = count_words(line, !header, SIZE_MAX, &is_padded);
    size_t names = header ? count_words(header, true, words + 1, &is_padded) : words;
    if (words > names || (words < names && is_padded)) {
        add_lined_up(line, header, is_padded, cells);
        return;
    }
    for (word_span word = word_after(line, 0, !header); is_word(word);
         word = word_after(line, word.end, !header))
        list_add(cells, cell_of(line, word));
}
