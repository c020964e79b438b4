#include "fabric/scan/wording.h"

#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>

finding *wording_add(const survey *self, run *into, verdict outcome, const char *cause, int rail,
                     const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = xformat_list(format, arguments);
    va_end(arguments);
    const char *kind = outcome == VERDICT_WRONG        ? "wrong"
                       : outcome == VERDICT_INCOMPLETE ? "missing"
                                                       : "slow";
    finding *added = rail != NO_RAIL && self->rail_count > 1
                         ? run_add_finding(into, outcome, kind, NULL, "rail %d: %s", rail, message)
                         : run_add_finding(into, outcome, kind, NULL, "%s", message);
    free(message);
    xreplace(&added->host, NULL);
    props_set_text(added->details, KEY_CAUSE, cause);
    if (rail != NO_RAIL)
        props_set_int(added->details, KEY_RAIL, rail);
    return added;
}

void wording_blame(const survey *self, finding *added, const roster_host *host, int rail) {
    int rank = host->ranks[rail == NO_RAIL ? 0 : rail];
    xreplace(&added->host, host->name);
    xreplace(&added->device, rail == NO_RAIL ? NULL : roster_device_id(&self->roster, rank));
    props_set_int(added->details, KEY_RANK, rank);
    static const char *const identity[] = {KEY_MODEL, KEY_UUID, KEY_SERIAL};
    const json_t *card = json_array_get(self->roster.ranks, (size_t)rank);
    for (size_t i = 0; added->device && i < COUNT_OF(identity); i++)
        props_set_text(added->details, identity[i], props_text(card, identity[i]));
}

void wording_blame_link(finding *added, const roster_host *host, const roster_host *peer) {
    xreplace(&added->host, host->name);
    props_set_text(added->details, KEY_PEER, peer->name);
}

double wording_percent_under(double gbs, double reference) {
    return 100 * (1 - gbs / reference);
}

short_text wording_shortfall(double gbs, double reference) {
    short_text phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.16s GB/s, %.0f%% under", format_number(gbs).text,
             wording_percent_under(gbs, reference));
    return phrase;
}

void wording_set_shortfall(finding *added, double gbs, double reference) {
    props_set_real(added->details, KEY_SHORTFALL_PERCENT, wording_percent_under(gbs, reference));
}

void wording_set_limit(finding *added, const char *scope, double gbs) {
    props_set_text(added->details, KEY_SCOPE, scope);
    props_set_real(added->details, KEY_LIMIT_GBS, gbs);
}
