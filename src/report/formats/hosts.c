/* Writes the failing hosts with commas between them, as `sbatch --exclude` takes them. */
#include "base/alloc.h"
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

static void add_failing(json_t *hosts, const run *record) {
    bool explained = false, named = false;
    for (size_t i = 0; i < record->finding_count; i++) {
        const finding *item = record->findings[i];
        if (item->verdict <= VERDICT_WARN)
            continue;
        explained = true;
        named |= item->host != NULL;
        if (item->host)
            list_add(hosts, value_text(item->host));
    }
    /* The run's own host is not to blame if it only compared files, or if a finding names the host
     * at fault. */
    bool blames_own_host =
        !named && (record->result_count || json_array_size(record->devices) || !explained);
    if (record->verdict > VERDICT_WARN && blames_own_host && run_host(record) &&
        !run_is_dry(record))
        list_add(hosts, value_text(run_host(record)));
}

static int by_name(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

status write_hosts(FILE *out, const run *const *runs, size_t count, const report_style *style) {
    (void)style;
    json_t *hosts = json_array();
    for (size_t i = 0; i < count; i++)
        add_failing(hosts, runs[i]);
    size_t total = json_array_size(hosts), written = 0;
    const char **names = xcalloc(total + 1, sizeof *names);
    for (size_t i = 0; i < total; i++)
        names[i] = json_string_value(json_array_get(hosts, i));
    qsort((void *)names, total, sizeof *names, by_name);
    for (size_t i = 0; i < total; i++) {
        if (i && strcmp(names[i], names[i - 1]) == 0)
            continue;
        if (is_host_name(names[i]))
            fprintf(out, "%s%s", written++ ? "," : "", names[i]);
        else
            warn_unsafe(names[i]);
    }
    if (written)
        fputc('\n', out);
    free((void *)names);
    json_decref(hosts);
    return STATUS_OK;
}
