#include "input/host_groups.h"

#include "base/alloc.h"
#include "input/hostlist.h"
#include "input/table.h"

#include <stdlib.h>
#include <string.h>

enum { HOST_COLUMN, GROUP_COLUMN };
static const table_column columns[] = {
    [HOST_COLUMN] = {HOST_COLUMN_NAMES, COLUMN_TEXT, true, 0},
    [GROUP_COLUMN] = {"group,switch,leaf,rack", COLUMN_TEXT, true, 0},
    {0},
};

/* The groups are a list of two objects, each of which maps a name in lower case to its group. */
enum { BY_NAME, BY_SHORT_NAME };

static status add_host(json_t *groups, const char *host, const char *group) {
    json_t *by_name = json_array_get(groups, BY_NAME);
    json_t *by_short_name = json_array_get(groups, BY_SHORT_NAME);
    host_key key = host_key_of(host);
    const char *earlier = props_text(by_name, key.whole);
    status outcome = STATUS_OK;
    if (earlier && strcmp(earlier, group) != 0)
        outcome = fail(STATUS_USAGE, "'%.80s' is in both '%.80s' and '%.80s'; a host has one group",
                       host, earlier, group);
    props_set_text(by_name, key.whole, group);
    bool is_ambiguous =
        json_object_get(by_short_name, key.label) && !props_is(by_short_name, key.label, group);
    props_set_text(by_short_name, key.label, is_ambiguous ? NULL : group);
    host_key_clear(&key);
    return outcome;
}

/* `total` counts the hosts of all the rows so far. */
static status add_row(json_t *groups, const json_t *row, size_t *total) {
    const char *group = props_text(row, table_column_key(&columns[GROUP_COLUMN]).text);
    json_t *hosts = NULL;
    status outcome =
        hostlist_parse(props_text(row, table_column_key(&columns[HOST_COLUMN]).text), &hosts);
    *total += json_array_size(hosts);
    if (*total > HOSTLIST_MAX_HOSTS)
        outcome = fail(STATUS_USAGE, "there are more than %d hosts", HOSTLIST_MAX_HOSTS);
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(hosts); i++)
        outcome = add_host(groups, json_string_value(json_array_get(hosts, i)), group);
    json_decref(hosts);
    return outcome;
}

status host_groups_read(const char *path, json_t **groups) {
    json_t *found = json_pack("[{}{}]");
    table_contents table = {0};
    char *text = NULL;
    size_t total = 0;
    status outcome = table_read_text(path, &text);
    if (outcome == STATUS_OK)
        outcome = table_pick(path, text, &(table_form){.columns = columns}, &table);
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(table.rows); i++)
        if (add_row(found, json_array_get(table.rows, i), &total) != STATUS_OK)
            outcome = table_blame(path, props_int(json_array_get(table.rows, i), KEY_LINE, 0));
    if (outcome == STATUS_OK)
        *groups = json_incref(found);
    json_decref(found);
    table_contents_clear(&table);
    free(text);
    return outcome;
}

const char *host_groups_find(const json_t *groups, const char *host) {
    const json_t *by_name = json_array_get(groups, BY_NAME);
    host_key key = host_key_of(host);
    const char *group = props_text(by_name, key.whole);
    if (!group)
        group =
            props_text(*key.domain ? by_name : json_array_get(groups, BY_SHORT_NAME), key.label);
    host_key_clear(&key);
    return group;
}
