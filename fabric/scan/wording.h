/* What the findings of a scan have in common. */
#pragma once

#include "base/units.h"
#include "fabric/scan/survey.h"

enum { MOST_HOSTS_NAMED = 6, NO_RAIL = -1 };

/* Adds a finding that blames no host. Its kind follows from its verdict, and `cause` is one word
 * for scripts. If the scan has several rails, the message starts with the one given. */
finding *wording_add(const survey *self, run *into, verdict outcome, const char *cause, int rail,
                     const char *format, ...) PRINTF_LIKE(6, 7);
/* Turns it into a finding against a host, or against only that rail of it. */
void wording_blame(const survey *self, finding *added, const roster_host *host, int rail);
/* Turns it into a finding against the link between two hosts. */
void wording_blame_link(finding *added, const roster_host *host, const roster_host *peer);
/* Returns a phrase such as "12.0 GB/s, 75% under". */
short_text wording_shortfall(double gbs, double reference);
void wording_set_shortfall(finding *added, double gbs, double reference);
/* Records the rate that a later scan must reach in that scope, for a comparison to drop the
 * finding. */
void wording_set_limit(finding *added, const char *scope, double gbs);
double wording_percent_under(double gbs, double reference);
