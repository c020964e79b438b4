#include "fabric/traffic/transport.h"

#include "device/host/network_use.h"
#include "fabric/job/job.h"

#include <stdlib.h>

/* A process that uses sockets although its host has RDMA also gives its host and the card. */
static json_t *describe_own(const communicator *shared, const transport_evidence *seen) {
    json_t *own = json_object(), *names = json_array();
    shared->ops->list_transports(seen, names);
    char *card =
        shared->ops->sockets && list_has(names, shared->ops->sockets) ? host_rdma_card("") : NULL;
    if (card) {
        props_set_text(own, "card", card);
        props_set_text(own, KEY_HOST, rank_status_read(shared->statuses, job_rank()).host);
    }
    props_set(own, "names", names);
    free(card);
    return own;
}

static void warn_of_sockets(const communicator *shared, const json_t *everyone, result *into) {
    const json_t *first = NULL;
    json_t *hosts = json_object();
    for (size_t i = 0; i < json_array_size(everyone); i++) {
        const json_t *each = json_array_get(everyone, i);
        if (!props_text(each, "card"))
            continue;
        first = first ? first : each;
        props_set_bool(hosts, props_text(each, KEY_HOST), true);
    }
    size_t count = json_object_size(hosts);
    char *others = count > 1 ? xformat("; %zu hosts do so in all", count) : xstrdup("");
    if (first)
        result_warn(into, "%s sends through sockets on %s, although that host has RDMA (%s)%s: %s",
                    shared->library, props_text(first, KEY_HOST), props_text(first, "card"), others,
                    shared->ops->sockets_remedy);
    free(others);
    json_decref(hosts);
}

status transport_note(const communicator *shared, const transport_evidence *seen, result *into) {
    json_t *everyone = NULL;
    status outcome = job_gather(describe_own(shared, seen), &everyone);
    if (outcome != STATUS_OK)
        return outcome;
    json_t *all = json_array();
    for (size_t i = 0; i < json_array_size(everyone); i++) {
        const json_t *names = json_object_get(json_array_get(everyone, i), "names");
        for (size_t j = 0; j < json_array_size(names); j++)
            list_add_once(all, json_string_value(json_array_get(names, j)));
    }
    char *text = list_join(all, ", ");
    props_set(into->details, KEY_TRANSPORT, all);
    if (shared->size > 1)
        result_label(into, "transport: %s", text ? text : "unknown");
    warn_of_sockets(shared, everyone, into);
    free(text);
    json_decref(everyone);
    return STATUS_OK;
}
