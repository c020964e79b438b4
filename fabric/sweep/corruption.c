#include "fabric/sweep/corruption.h"

#include "base/alloc.h"
#include "base/units.h"
#include "fabric/job/blame.h"
#include "fabric/job/job.h"

#include <stdlib.h>

static bool all_name_one_sender(const sighting *seen, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (seen[i].sender < 0 || seen[i].sender != seen->sender)
            return false;
    return true;
}

/* One wrong message may be the fault of either end, and a wrong sum that of any rank. In an
 * all-gather, ranks pass on one another's blocks, so a block's sender is to blame only if nobody
 * received it intact. A lone holder of wrong data is to blame if several senders' data was wrong
 * there, or if at least two other ranks hold the same data intact. */
int corruption_culprit(collective_op op, int ranks, const sighting *seen, size_t count) {
    bool all_hold_the_same = op == OP_ALL_REDUCE || op == OP_ALL_GATHER;
    if (count == 1 && (ranks == 1 || seen->sender == seen->rank || seen->sender == SENDER_SEVERAL ||
                       (all_hold_the_same && ranks > 2)))
        return seen->rank;
    size_t enough = op == OP_ALL_GATHER ? (size_t)ranks - 1 : 2;
    return count > 1 && count >= enough && all_name_one_sender(seen, count) ? seen->sender : NOBODY;
}

bool corruption_is_seen(const traffic *flow) {
    for (int i = 0; i < traffic_own_ranks(flow); i++)
        if (traffic_report_of(flow, i)->is_wrong)
            return true;
    return false;
}

/* Returns a new list with an entry for each rank of this process. */
static json_t *describe_own(const traffic *flow) {
    json_t *list = json_array();
    for (int i = 0; i < traffic_own_ranks(flow); i++) {
        const traffic_report *report = traffic_report_of(flow, i);
        json_t *entry = rank_status_describe(traffic_statuses(flow), report->rank);
        props_set_text(entry, KEY_NAME,
                       rank_status_name(traffic_statuses(flow), report->rank).text);
        props_set_text(entry, KEY_ERROR, report->is_wrong ? report->fault : NULL);
        props_set_int(entry, "sender", report->sender);
        list_add(list, entry);
    }
    return list;
}

static char *describe_first(const json_t *everyone, const sighting *seen, size_t count) {
    const json_t *holder = json_array_get(everyone, (size_t)seen->rank);
    const json_t *sender = seen->sender < 0 ? NULL : json_array_get(everyone, (size_t)seen->sender);
    const char *source =
        seen->sender == SENDER_SEVERAL ? "several ranks" : props_text(sender, KEY_NAME);
    char *others = count > 1 ? xformat("; %zu ranks hold wrong data in all", count) : xstrdup("");
    char *text = xformat("%s received wrong data%s%s: %s%s", props_text(holder, KEY_NAME),
                         source ? " from " : "", source ? source : "",
                         props_text(holder, KEY_ERROR), others);
    free(others);
    return text;
}

/* What all the ranks saw in one round. */
typedef struct testimony {
    json_t *everyone; /* has an entry for each rank of the job */
    sighting *seen;
    size_t count;
    int culprit;
} testimony;

static status testimony_gather(const traffic *flow, collective_op op, testimony *self) {
    *self = (testimony){.culprit = NOBODY};
    status outcome = job_concatenate(describe_own(flow), &self->everyone);
    if (outcome != STATUS_OK)
        return outcome;
    size_t ranks = json_array_size(self->everyone);
    self->seen = xcalloc(ranks, sizeof *self->seen);
    for (size_t rank = 0; rank < ranks; rank++) {
        const json_t *each = json_array_get(self->everyone, rank);
        if (props_text(each, KEY_ERROR))
            self->seen[self->count++] =
                (sighting){(int)rank, (int)props_int(each, "sender", SENDER_UNKNOWN)};
    }
    self->culprit = corruption_culprit(op, (int)ranks, self->seen, self->count);
    return STATUS_OK;
}

static void testimony_clear(testimony *self) {
    json_decref(self->everyone);
    free(self->seen);
}

/* Ranks pass on one another's data, so a single flip anywhere on its way can point to a healthy
 * rank. A second round must therefore point to the same one. */
static bool is_confirmed(traffic *flow, collective_op op, size_t repeats, int culprit,
                         result *into) {
    testimony second = {0};
    bool confirmed = traffic_run(flow, repeats, NULL, into) == STATUS_OK &&
                     testimony_gather(flow, op, &second) == STATUS_OK && second.culprit == culprit;
    testimony_clear(&second);
    return confirmed;
}

static status blame(const testimony *heard, bool confirmed, const char *title, result *into) {
    const json_t *suspect =
        heard->culprit == NOBODY ? NULL : json_array_get(heard->everyone, (size_t)heard->culprit);
    const char *name = props_text(suspect, KEY_NAME);
    if (confirmed)
        props_set(into->details, KEY_CULPRIT, blame_identity(suspect));
    char *first = describe_first(heard->everyone, heard->seen, heard->count);
    if (confirmed)
        error_set("in the %s, %s; the fault lies with %s or its link", title, first, name);
    else if (suspect)
        error_set("in the %s, %s; this points to %s, but a second round did not", title, first,
                  name);
    else
        error_set("in the %s, %s; this does not tell which rank is at fault", title, first);
    free(first);
    return STATUS_WRONG;
}

status corruption_conclude(traffic *flow, collective_op op, size_t repeats, result *into) {
    char *title = xformat("%s of %s", operation_facts_of(op)->title,
                          format_bytes(props_real(into->params, KEY_SIZE_BYTES)).text);
    testimony heard;
    status outcome = testimony_gather(flow, op, &heard);
    const traffic_report *own = traffic_report_of(flow, 0);
    if (outcome == STATUS_OK)
        outcome = blame(
            &heard, heard.culprit != NOBODY && is_confirmed(flow, op, repeats, heard.culprit, into),
            title, into);
    else if (own->is_wrong)
        outcome = fail(STATUS_WRONG,
                       "in the %s, %s received wrong data: %s; the search for the rank "
                       "at fault was cut short: %s",
                       title, rank_status_name(traffic_statuses(flow), own->rank).text, own->fault,
                       error_text());
    /* Without a culprit, the finding would be against the host that reports it. */
    if (outcome == STATUS_WRONG && !json_object_get(into->details, KEY_CULPRIT) &&
        props_int(into->params, KEY_HOSTS, 1) > 1)
        props_set(into->details, KEY_CULPRIT, blame_identity(NULL));
    testimony_clear(&heard);
    free(title);
    return outcome;
}
