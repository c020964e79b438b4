/* Writes the failing hosts with commas between them, as `sbatch --exclude` takes them. */
#include "record/hosts.h"
#include "base/text.h"
#include "report/writers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_host_name(const char *host) {
    size_t length = 0;
    while (isalnum((unsigned char)host[length]) || (host[length] && strchr("._-", host[length])))
        length++;
    return !host[length] && length <= 253 && isalnum((unsigned char)host[0]);
}

static void warn_unsafe(const char *host) {
    char *shown = text_printable(host);
    fprintf(stderr, "gemmbench: a failing host is left off the list, as '%s' is not a host name\n",
            shown);
    free(shown);
}

status write_hosts(FILE *out, const run *const *runs, size_t count, const report_style *style) {
    (void)style;
    json_t *hosts = runs_failing_hosts(runs, count);
    size_t written = 0;
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const char *host = json_string_value(json_array_get(hosts, i));
        if (is_host_name(host))
            fprintf(out, "%s%s", written++ ? "," : "", host);
        else
            warn_unsafe(host);
    }
    if (written)
        fputc('\n', out);
    json_decref(hosts);
    return STATUS_OK;
}
