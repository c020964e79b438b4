/* Host names, plain or in Slurm's form: node[001-064,070],login1. */
#pragma once

#include "base/props.h"

enum { HOSTLIST_MAX_HOSTS = 200000 };

/* The names that tables give to their column of hosts, as a table_column takes them. A scheduler's
 * name for a node comes before the node's own. A host may well be called "server" or "machine", so
 * those two need a capital. */
#define HOST_COLUMN_NAMES                                                                       \
    "host,nodelist,node_list,nodename,node_name,hostname,host_name,hostnames,host_names,hosts," \
    "host_list,hostlist,node,node_names,fqdn,server_name,machine_name,Server,Machine,name,nodes"

/* Returns the length of the entry at `text`, which ends at any of `separators` that is not between
 * brackets. */
size_t hostlist_entry_length(const char *text, const char *separators);
/* Adds the hosts of one entry to a list. An entry is a name or a range, and may have what launchers
 * put around one: admin@n1, n1:8 or node/n1. Every error is STATUS_USAGE, and quotes the entry. */
MUST_CHECK status hostlist_add_entry(const char *entry, json_t *names);
/* Gives a new list, never empty, of the hosts of entries that have spaces, commas or semicolons
 * between them. */
MUST_CHECK status hostlist_parse(const char *text, json_t **names);

/* A name in the form in which names are compared: in lower case, and split at its first dot. An IP
 * address is not split. */
typedef struct host_key {
    char *whole, *label;
    const char *domain; /* the end of `whole`, or "" */
} host_key;

host_key host_key_of(const char *name);
void host_key_clear(host_key *self);
