#include "input/table.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "input/table_header.h"
#include "input/table_number.h"
#include "input/table_text.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_COUNT 0x1p53 /* a double holds every whole number up to this */
#define TOO_LARGE "the file may be at most %s, and it is larger"

typedef struct reader {
    const table_form *form;
    const table_header *header;
    bool is_strict; /* other columns are refused */
    row_cursor next;
    int64_t line; /* the line that an error is about, or 0 */
} reader;

static status read_cell(const table_column *column, const char *name, const char *cell,
                        json_t *row) {
    column_key key = table_column_key(column);
    if (column->kind == COLUMN_TEXT) {
        props_set_text(row, key.text, cell);
        return STATUS_OK;
    }
    double number = 0, max = column->max > 0 ? column->max : LARGEST_COUNT;
    if (table_number_parse(cell, &number) != STATUS_OK)
        return fail(STATUS_USAGE, "%s: %s", name, error_text());
    if (number <= 0 || number > max)
        return fail(STATUS_USAGE, "%s: '%.40s' must be above 0 and at most %.0f", name, cell, max);
    if (column->kind == COLUMN_COUNT && number != floor(number))
        return fail(STATUS_USAGE, "%s: '%.40s' is not a whole number", name, cell);
    props_set(row, key.text,
              column->kind == COLUMN_COUNT ? json_integer((json_int_t)number) : json_real(number));
    return STATUS_OK;
}

static status read_row(const reader *self, const json_t *cells, json_t *row) {
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const char *cell = json_string_value(json_array_get(cells, i));
        const char *name = table_header_name(self->header, i);
        bool has_heading = i < json_array_size(self->header->cells);
        const table_column *column = has_heading ? self->header->columns[i] : NULL;
        if (!cell && column)
            return fail(STATUS_USAGE,
                        "it is not clear which word is under '%.40s'; line the columns up, or put "
                        "commas or | between them",
                        name);
        if (!cell || !*cell)
            continue;
        if (!column && (self->is_strict || !has_heading))
            return fail(STATUS_USAGE,
                        "'%.40s' is under no column; write numbers without separators between "
                        "thousands, and put quotes around text that holds a separator",
                        cell);
        if ((column || i == 0) && text_find("total,totals,total:,grand total", cell) >= 0)
            return fail(STATUS_USAGE, "'%s' looks like a row of sums; delete or rename it", cell);
        if (column && read_cell(column, name, cell, row) != STATUS_OK)
            return STATUS_USAGE;
    }
    for (const table_column *column = self->form->columns; column->name; column++)
        if (column->required && !json_object_get(row, table_column_key(column).text))
            return fail(STATUS_USAGE, "no value for %s", table_column_key(column).text);
    props_set_int(row, KEY_LINE, self->line);
    return STATUS_OK;
}

/* Whether the line is a rule that is drawn across the table, or a remark that starts like one, such
 * as hipblaslt-bench's "--Solution index: 7". */
static bool is_rule(const char *line, char separator) {
    line += strspn(line, " \t|+:");
    if (strncmp(line, "--", 2) != 0 && strncmp(line, "==", 2) != 0)
        return false;
    size_t length = strcspn(line, "\n");
    return strspn(line, "-=+|:,; \t") == length || !memchr(line, separator, length);
}

/* Adds the next row to `rows`, unless it is blank, a comment, a rule, or a repeat of the header. */
static status take_row(reader *self, json_t *rows) {
    json_t *cells = json_array(), *row = json_object();
    self->line = self->next.line;
    const char *header = self->header->start.at;
    size_t length = strcspn(self->next.at, "\n");
    status outcome = STATUS_OK;
    if (is_rule(self->next.at, self->next.separator) ||
        (strncmp(self->next.at, header, length) == 0 && header[length] == '\n'))
        row_skip_line(&self->next);
    else if (self->next.separator == ' ')
        row_split_words(&self->next, header, cells);
    else
        outcome = row_split(&self->next, cells);
    bool is_data = json_array_size(cells) > 0 && !table_header_is_repeated(self->header, cells);
    if (outcome == STATUS_OK && is_data && (outcome = read_row(self, cells, row)) == STATUS_OK)
        list_add(rows, json_incref(row));
    json_decref(row);
    json_decref(cells);
    return outcome;
}

/* Sorting a sheet can put rows above its header, where they would pass for titles. */
static status check_titles(reader *self, const char *text) {
    row_cursor line = {text, 1, self->next.separator};
    for (; line.line < self->header->start.line; row_skip_line(&line)) {
        json_t *rows = json_array();
        reader title = {self->form, self->header, self->is_strict, line, 0};
        (void)take_row(&title, rows); /* a title is a line that does not read as a row */
        const json_t *row = json_array_get(rows, 0);
        bool is_row = row && !(self->form->is_title && self->form->is_title(row));
        json_decref(rows);
        if (is_row) {
            self->line = line.line;
            return fail(STATUS_USAGE,
                        "this row is above the header; move it below, or start it with #");
        }
    }
    return STATUS_OK;
}

static status read_rows(reader *self, const char *text, json_t *rows) {
    if (text[strspn(text, " \t\n")] == '\0')
        return fail(STATUS_USAGE, "the file is empty");
    status outcome = table_header_check(self->header, self->form->columns, self->is_strict);
    if (outcome == STATUS_OK)
        outcome = check_titles(self, text);
    while (outcome == STATUS_OK && *self->next.at)
        outcome = take_row(self, rows);
    if (outcome != STATUS_OK || json_array_size(rows) > 0)
        return outcome;
    self->line = self->header->start.line;
    return fail(STATUS_USAGE, "no rows follow the header");
}

static void describe_header(const table_header *header, table_contents *contents) {
    contents->header_line = header->start.line;
    contents->is_spaced = header->start.separator == ' ';
    for (size_t i = 0; i < json_array_size(header->cells); i++) {
        const char *name = table_header_name(header, i);
        if (header->columns[i])
            props_set_text(contents->headings, table_column_key(header->columns[i]).text, name);
        else if (*name)
            list_add_once(contents->others, name);
    }
}

static status parse_text(const char *title, const char *text, const table_form *form,
                         bool is_strict, table_contents *contents) {
    table_header header = table_header_find(text, form->columns);
    reader self = {form, &header, is_strict, header.after, header.start.line};
    /* The commas in a table of one column belong to its cells, as in node[1,3]. */
    if (!is_strict && json_array_size(header.cells) == 1 &&
        !memchr(header.start.at, header.start.separator, strcspn(header.start.at, "\n")))
        self.next.separator = '\t';
    *contents = table_contents_create();
    describe_header(&header, contents);
    status outcome = read_rows(&self, text, contents->rows);
    json_decref(header.cells);
    return outcome == STATUS_OK ? outcome : table_blame(title, self.line);
}

table_contents table_contents_create(void) {
    return (table_contents){
        .rows = json_array(), .headings = json_object(), .others = json_array()};
}

void table_contents_clear(table_contents *self) {
    json_decref(self->rows);
    json_decref(self->headings);
    json_decref(self->others);
    *self = (table_contents){0};
}

bool table_has_header(const char *text, const table_column *columns) {
    json_t *cells = table_header_find(text, columns).cells;
    bool is_there = cells != NULL;
    json_decref(cells);
    return is_there;
}

status table_pick(const char *title, const char *text, const table_form *form,
                  table_contents *contents) {
    return parse_text(title, text, form, false, contents);
}

status table_blame(const char *title, int64_t line) {
    if (line > 0)
        return fail(STATUS_USAGE, "%.400s, line %lld: %s", title, (long long)line, error_text());
    return fail(STATUS_USAGE, "%.400s: %s", title, error_text());
}

status table_parse(const char *title, const char *bytes, size_t size, const table_column *columns,
                   json_t **rows) {
    if (size > TABLE_MAX_BYTES)
        return fail(STATUS_USAGE, "%.400s: " TOO_LARGE, title, format_bytes(TABLE_MAX_BYTES).text);
    char *text = NULL;
    if (table_text_decode(title, bytes, size, &text) != STATUS_OK)
        return STATUS_USAGE;
    table_contents contents;
    status outcome = parse_text(title, text, &(table_form){.columns = columns}, true, &contents);
    if (outcome == STATUS_OK)
        *rows = json_incref(contents.rows);
    table_contents_clear(&contents);
    free(text);
    return outcome;
}

status table_read_bytes(const char *path, size_t most, char **bytes, size_t *size) {
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(STATUS_USAGE, "%.400s: cannot read it: %s", path, strerror(errno));
    char *held = xmalloc(most + 1);
    size_t count = fread(held, 1, most + 1, file);
    status outcome = STATUS_OK;
    if (ferror(file))
        outcome = fail(STATUS_USAGE, "%.400s: cannot read it: %s", path, strerror(errno));
    else if (count > most)
        outcome = fail(STATUS_USAGE, "%.400s: " TOO_LARGE, path, format_bytes((double)most).text);
    (void)fclose(file); /* nothing was written, so nothing can be lost */
    if (outcome != STATUS_OK) {
        free(held);
        return outcome;
    }
    *bytes = held;
    *size = count;
    return STATUS_OK;
}

status table_read(const char *path, const table_column *columns, json_t **rows) {
    char *bytes = NULL;
    size_t size = 0;
    status outcome = table_read_bytes(path, TABLE_MAX_BYTES, &bytes, &size);
    if (outcome == STATUS_OK)
        outcome = table_parse(path, bytes, size, columns, rows);
    free(bytes);
    return outcome;
}

status table_read_text(const char *path, char **text) {
    char *bytes = NULL;
    size_t size = 0;
    status outcome = table_read_bytes(path, TABLE_MAX_BYTES, &bytes, &size);
    if (outcome == STATUS_OK)
        outcome = table_text_decode(path, bytes, size, text);
    free(bytes);
    return outcome;
}
