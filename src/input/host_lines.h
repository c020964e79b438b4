/* Reads the lines of a file of hosts that has no header: a plain list, a launcher's host file, an
 * Ansible inventory, /etc/hosts, or the rows of sinfo or kubectl. */
#pragma once

#include "base/props.h"

/* Start it zeroed but for `names`, and clear it at the end. */
typedef struct host_lines {
    json_t *names;            /* the list that the hosts are added to; the caller owns it */
    json_t *previous;         /* the words of the line above, if they were all taken for hosts */
    bool is_in_other_section; /* a section of an inventory that holds variables or groups */
} host_lines;

/* Tells whether a file has the sections of an Ansible inventory, such as [gpus]. */
bool host_lines_is_inventory(const char *text);
/* Adds the hosts of the next line. A line whose hosts cannot be told from its other words is a
 * usage error. */
MUST_CHECK status host_lines_read(host_lines *self, const char *line);
void host_lines_clear(host_lines *self);
