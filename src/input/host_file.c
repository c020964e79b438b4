#include "input/host_file.h"

#include "base/alloc.h"
#include "input/host_lines.h"
#include "input/hostlist.h"
#include "input/table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define SPACES " \t\n"

enum { HOST_COLUMN, COUNT_COLUMN };
static const table_column columns[] = {
    [HOST_COLUMN] = {HOST_COLUMN_NAMES, COLUMN_TEXT, false, 0},
    [COUNT_COLUMN] = {"nodes", COLUMN_TEXT, false, 0},
    {0},
};

static const char *cell_of(const json_t *row, int column) {
    return props_text(row, table_column_key(&columns[column]).text);
}

/* A host's name is one word, which has a digit or starts in lower case. The date above the table of
 * `sinfo -l` does neither. */
static bool is_title(const json_t *row) {
    const char *cell = cell_of(row, HOST_COLUMN);
    return !cell || strpbrk(cell, " @$:=") ||
           !(islower((unsigned char)*cell) || strpbrk(cell, DIGITS));
}

/* Whether a cell has several words, of which one has no digit, as "n1 spare" and "not there" do. */
static bool has_remark(const char *cell) {
    bool has_several = strpbrk(cell, SPACES) && !strchr(cell, ',');
    for (size_t length; has_several && *(cell += strspn(cell, SPACES)) && *cell != '#';
         cell += length) {
        length = strcspn(cell, SPACES);
        if (strcspn(cell, DIGITS) >= length)
            return true;
    }
    return false;
}

/* Whether the header is a phrase such as "My hosts". A program gives all its columns one style. */
static bool is_phrase(const table_contents *table) {
    const char *heading = cell_of(table->headings, HOST_COLUMN);
    for (size_t i = 0; table->is_spaced && i < json_array_size(table->others); i++) {
        unsigned char initial = (unsigned char)*json_string_value(json_array_get(table->others, i));
        if (isupper((unsigned char)*heading) ? islower(initial) : isupper(initial))
            return true;
    }
    return false;
}

static status read_row(const table_contents *table, const json_t *row, host_lines *lines) {
    const char *heading = cell_of(table->headings, HOST_COLUMN);
    const char *cell = cell_of(row, HOST_COLUMN), *count = cell_of(row, COUNT_COLUMN);
    if (!cell && count && strcmp(count, "0") == 0) /* a partition of sinfo that has no nodes */
        return STATUS_OK;
    if (!cell)
        return fail(STATUS_USAGE,
                    "there is no host under '%.40s' of line %lld; name one, or put # before the "
                    "line that does not belong",
                    heading, (long long)table->header_line);
    if (has_remark(cell) || !cell[strspn(cell, DIGITS "-*")])
        return fail(STATUS_USAGE,
                    "'%.40s', under '%.40s', is not a host name; correct it, or start the line "
                    "with #",
                    cell, heading);
    host_lines_clear(lines);
    return host_lines_read(lines, cell);
}

static status read_table(const char *title, const char *text, host_lines *lines, char **column) {
    table_contents table;
    status outcome = table_pick(title, text, &(table_form){columns, is_title}, &table);
    if (is_phrase(&table)) {
        error_set("this may be a title or a header; put # before a title, or commas between the "
                  "names of columns");
        outcome = table_blame(title, table.header_line);
    }
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(table.rows); i++)
        if (read_row(&table, json_array_get(table.rows, i), lines) != STATUS_OK)
            outcome = table_blame(title, props_int(json_array_get(table.rows, i), KEY_LINE, 0));
    if (outcome == STATUS_OK && json_array_size(table.others) > 0)
        *column = xstrdup(cell_of(table.headings, HOST_COLUMN));
    table_contents_clear(&table);
    return outcome;
}

static status read_lines(const char *title, const char *text, host_lines *lines) {
    char *copy = xstrdup(text), *rest = copy;
    status outcome = STATUS_OK;
    for (int64_t line = 1; rest && outcome == STATUS_OK; line++)
        if (host_lines_read(lines, strsep(&rest, "\n")) != STATUS_OK)
            outcome = table_blame(title, line);
    free(copy);
    return outcome;
}

status host_file_parse(const char *title, const char *text, json_t **names, char **column) {
    host_lines lines = {.names = json_array()};
    bool is_table = !host_lines_is_inventory(text) && table_has_header(text, columns);
    status outcome =
        is_table ? read_table(title, text, &lines, column) : read_lines(title, text, &lines);
    if (outcome == STATUS_OK && json_array_size(lines.names) == 0)
        outcome = fail(STATUS_USAGE, "%.400s names no host", title);
    if (outcome == STATUS_OK)
        *names = json_incref(lines.names);
    json_decref(lines.names);
    host_lines_clear(&lines);
    return outcome;
}
