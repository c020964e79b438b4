#include "input/host_groups.h"

#include "base/alloc.h"
#include "base/text.h"
#include "input/hostlist.h"
#include "input/table.h"

#include <stdlib.h>
#include <string.h>

enum { HOST_COLUMN, GROUP_COLUMN };
static const table_column columns[] = {
    [HOST_COLUMN] = {"host", COLUMN_TEXT, true, 0},
    [GROUP_COLUMN] = {"group", COLUMN_TEXT, true, 0},
    {0},
};

/* The groups are a list of two objects, each of which maps a name in lower case to its group. */
enum { BY_NAME, BY_SHORT_NAME };

static status add_host(json_t *groups, const char *host, const char *group) {
    json_t *by_name = json_array_get(groups, BY_NAME);
    json_t *by_short_name = json_array_get(groups, BY_SHORT_NAME);
    char *name = text_lower_case(host);
    const char *earlier = props_text(by_name, name);
    status outcome = STATUS_OK;
    if (earlier && strcmp(earlier, group) != 0)
        outcome = fail(STATUS_USAGE, "'%.80s' is in both '%.80s' and '%.80s'; a host has one group",
                       host, earlier, group);
    else if (json_object_size(by_name) >= HOSTLIST_MAX_HOSTS)
        outcome = fail(STATUS_USAGE, "there are more than %d hosts", HOSTLIST_MAX_HOSTS);
    props_set_text(by_name, name, group);
    name[strcspn(name, ".")] = '\0';
    bool is_ambiguous =
        json_object_get(by_short_name, name) && !props_is(by_short_name, name, group);
    props_set_text(by_short_name, name, is_ambiguous ? NULL : group);
    free(name);
    return outcome;
}

static status add_row(json_t *groups, const json_t *row) {
    const char *cell = props_text(row, columns[HOST_COLUMN].name);
    json_t *hosts = NULL;
    status outcome = hostlist_parse("host", cell, strlen(cell), &hosts);
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(hosts); i++)
        outcome = add_host(groups, json_string_value(json_array_get(hosts, i)),
                           props_text(row, columns[GROUP_COLUMN].name));
    json_decref(hosts);
    return outcome;
}

status host_groups_read(const char *path, json_t **groups) {
    json_t *rows = NULL, *found = json_pack("[{}{}]");
    status outcome = table_read(path, columns, &rows);
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(rows); i++)
        if (add_row(found, json_array_get(rows, i)) != STATUS_OK)
            outcome = table_blame(path, props_int(json_array_get(rows, i), KEY_LINE, 0));
    if (outcome == STATUS_OK)
        *groups = json_incref(found);
    json_decref(found);
    json_decref(rows);
    return outcome;
}

const char *host_groups_find(const json_t *groups, const char *host) {
    const json_t *by_name = json_array_get(groups, BY_NAME);
    char *name = text_lower_case(host), *dot = strchr(name, '.');
    const char *group = props_text(by_name, name);
    if (dot)
        *dot = '\0';
    if (!group)
        group = props_text(dot ? by_name : json_array_get(groups, BY_SHORT_NAME), name);
    free(name);
    return group;
}
