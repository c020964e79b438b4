#include "input/tunable_op.h"

#include "base/alloc.h"
#include "input/shape_columns.h"
#include "input/table_row.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define VALIDATOR "Validator"
#define TYPE "(Float[0-9]+_e[a-z0-9_]+|[^_ ]+)"
#define COUNT "([1-9][0-9]{0,14})"

/* It is matched against the first two cells. A scaled product has the types of A, B and C. */
static const char pattern[] = "^[A-Za-z]+TunableOp_" TYPE "(_" TYPE "_" TYPE ")?_[NT]{2} "
                              "([nt])([nt])_" COUNT "_" COUNT "_" COUNT "(_B_" COUNT ")?(_ld_.*)?$";
/* The column of each of the pattern's groups, if it has one. */
static const struct {
    size_t group;
    shape_column column;
} parts[] = {{1, SHAPE_DTYPE}, {3, SHAPE_B_TYPE}, {5, SHAPE_TRANS_A}, {6, SHAPE_TRANS_B},
             {7, SHAPE_M},     {8, SHAPE_N},      {9, SHAPE_K},       {11, SHAPE_BATCH}};
enum { GROUP_COUNT = 13 };

/* Returns the start of the first row, with the separator that follows its first cell. */
static row_cursor first_row(const char *text) {
    row_cursor first = {text, 1, ','};
    while (row_is_comment(&first) || first.at[strspn(first.at, " \t,;")] == '\n')
        row_skip_line(&first);
    char after = first.at[strcspn(first.at, ",;\t\n")];
    if (after == ';' || after == '\t')
        first.separator = after;
    return first;
}

bool tunable_op_is_file(const char *text) {
    const char *cell = first_row(text).at;
    cell += strspn(cell, " \"");
    size_t length = strcspn(cell, ",;\t\n\"");
    return (length == strlen(VALIDATOR) && strncmp(cell, VALIDATOR, length) == 0) ||
           memmem(cell, length, "TunableOp_", strlen("TunableOp_"));
}

static status add_row(const regex_t *form, const json_t *cells, int64_t line,
                      table_contents *contents) {
    const char *operation = json_string_value(json_array_get(cells, 0));
    const char *problem = json_string_value(json_array_get(cells, 1));
    if (!operation || strcmp(operation, VALIDATOR) == 0)
        return STATUS_OK;
    char *joined = xformat("%.200s %.200s", operation, problem ? problem : "");
    regmatch_t groups[GROUP_COUNT];
    if (regexec(form, joined, GROUP_COUNT, groups, 0) != 0) {
        error_set("'%.120s' is not a product as TunableOp writes one; delete the line", joined);
        free(joined);
        return STATUS_USAGE;
    }
    json_t *row = json_object();
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        regmatch_t span = groups[parts[i].group];
        if (span.rm_so < 0)
            continue;
        char *part = xformat("%.*s", (int)(span.rm_eo - span.rm_so), joined + span.rm_so);
        props_set(row, shape_key(parts[i].column).text,
                  shape_columns[parts[i].column].kind == COLUMN_COUNT
                      ? json_integer(strtoll(part, NULL, 10))
                      : value_text(part));
        free(part);
    }
    props_set_int(row, KEY_LINE, line);
    list_add(contents->rows, row);
    if (strstr(operation, "Bias"))
        list_add_once(contents->others, "bias");
    free(joined);
    return STATUS_OK;
}

status tunable_op_parse(const char *title, const char *text, table_contents *contents) {
    *contents = table_contents_create();
    props_set_text(contents->headings, shape_key(SHAPE_LDA).text, "leading dimensions");
    regex_t form;
    require_zero(regcomp(&form, pattern, REG_EXTENDED), "regcomp");
    status outcome = STATUS_OK;
    for (row_cursor next = first_row(text); outcome == STATUS_OK && *next.at;) {
        int64_t line = next.line;
        json_t *cells = json_array();
        if (row_split(&next, cells) != STATUS_OK ||
            add_row(&form, cells, line, contents) != STATUS_OK)
            outcome = table_blame(title, line);
        json_decref(cells);
    }
    regfree(&form);
    if (outcome == STATUS_OK && json_array_size(contents->rows) == 0)
        return fail(STATUS_USAGE, "%.400s: TunableOp recorded no product in it", title);
    return outcome;
}
