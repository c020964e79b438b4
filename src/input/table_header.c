#include "input/table_header.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SEPARATORS ",;\t|"
#define MOST_TITLE_LINES 50
#define LONGEST_HEADER 16384

/* hipblaslt-bench numbers its headers, as in "[0]:transA". */
static const char *name_at(const json_t *cells, size_t index) {
    const char *cell = json_string_value(json_array_get(cells, index));
    if (!cell || *cell != '[')
        return cell ? cell : "";
    const char *close = cell + 1 + strspn(cell + 1, "0123456789");
    return *close == ']' ? close + 1 + (close[1] == ':') : cell;
}

const char *table_header_name(const table_header *self, size_t index) {
    return name_at(self->cells, index);
}

bool table_header_is_repeated(const table_header *self, const json_t *cells) {
    bool is_same = json_array_size(cells) == json_array_size(self->cells);
    for (size_t i = 0; is_same && i < json_array_size(cells); i++)
        is_same = strcasecmp(name_at(cells, i), name_at(self->cells, i)) == 0;
    return is_same;
}

/* Gives each column the cell that names it best, and returns how many have one. */
static size_t assign_columns(table_header *self, const table_column *columns) {
    size_t count = json_array_size(self->cells), known = 0;
    for (; columns->name && count <= TABLE_MAX_COLUMNS; columns++) {
        size_t best = count;
        int best_rank = 0;
        for (size_t i = 0; i < count; i++) {
            int rank = self->columns[i] ? -1 : table_column_rank(columns, name_at(self->cells, i));
            if (rank >= 0 && (best == count || rank < best_rank)) {
                best = i;
                best_rank = rank;
            }
        }
        if (best < count)
            self->columns[best] = columns;
        known += best < count;
    }
    return known;
}

static const table_column *first_missing(const table_header *self, const table_column *columns) {
    for (; columns->name; columns++) {
        bool is_there = false;
        for (size_t i = 0; i < json_array_size(self->cells); i++)
            is_there |= self->columns[i] == columns;
        if (columns->required && !is_there)
            return columns;
    }
    return NULL;
}

/* Tries each separator on each of the opening lines, for a header with more than `*most` columns.
 */
static void search(const char *text, const table_column *columns, const char *separators,
                   table_header *best, size_t *most) {
    row_cursor line = {text, 1, 0};
    for (int tried = 0; *line.at && tried < MOST_TITLE_LINES; row_skip_line(&line)) {
        if (row_is_comment(&line) || line.at[strspn(line.at, " " SEPARATORS)] == '\n' ||
            strcspn(line.at, "\n") > LONGEST_HEADER)
            continue;
        tried++;
        for (const char *separator = separators; *separator; separator++) {
            table_header each = {.cells = json_array(), .start = {line.at, line.line, *separator}};
            each.after = each.start;
            status outcome = STATUS_OK;
            if (*separator == ' ')
                row_split_words(&each.after, NULL, each.cells);
            else
                outcome = row_split(&each.after, each.cells);
            size_t known = outcome == STATUS_OK ? assign_columns(&each, columns) : 0;
            json_decref(known > *most ? best->cells : each.cells);
            if (known > *most) {
                *most = known;
                *best = each;
            }
        }
    }
}

table_header table_header_find(const char *text, const table_column *columns) {
    table_header best = {0};
    size_t most = 0;
    search(text, columns, SEPARATORS, &best, &most);
    /* Spaces come last, since the words of a title may be the names of columns. */
    if (!best.cells || first_missing(&best, columns))
        search(text, columns, " ", &best, &most);
    return best;
}

static char *column_names(const table_column *columns, bool only_required) {
    char *names = NULL;
    for (; columns->name; columns++)
        if (columns->required || !only_required)
            text_append(&names, ",", table_column_key(columns).text);
    return names;
}

static status check_cell(const table_header *self, size_t index, const char *names,
                         bool is_strict) {
    const char *name = name_at(self->cells, index);
    if (!*name || self->columns[index])
        return STATUS_OK;
    for (size_t i = 0; i < index; i++)
        if (self->columns[i] && strcasecmp(name_at(self->cells, i), name) == 0)
            return fail(STATUS_USAGE, "the column '%.40s' is there twice", name);
    if (!is_strict)
        return STATUS_OK;
    char *hint = text_suggestion(names, "", name);
    error_set("unknown column '%.40s'%s; the columns are %s", name, hint, names);
    free(hint);
    return STATUS_USAGE;
}

static status refuse_missing(const table_header *self, const table_column *missing) {
    char *present = list_join(self->cells, ", ");
    error_set("the column '%s' is missing; the header has %.200s", table_column_key(missing).text,
              present);
    free(present);
    return STATUS_USAGE;
}

status table_header_check(const table_header *self, const table_column *columns, bool is_strict) {
    char *names = column_names(columns, !is_strict);
    status outcome = STATUS_OK;
    if (!self->cells)
        outcome = fail(STATUS_USAGE,
                       "no header: a row must name the columns (%s), with commas, semicolons, tabs "
                       "or spaces between them",
                       names);
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(self->cells); i++)
        outcome = check_cell(self, i, names, is_strict);
    free(names);
    const table_column *missing = first_missing(self, columns);
    return outcome == STATUS_OK && missing ? refuse_missing(self, missing) : outcome;
}
