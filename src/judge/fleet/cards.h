/* Says which GPU a finding is about, in the terms that a technician and a vendor need. */
#pragma once

#include "judge/fleet/fleet.h"

/* Gives each finding about a GPU its serial number, UUID, PCI address and module id, where the
 * files have them. Call it before the hosts are respelt. It reorders the fleet's cards. */
void cards_identify(fleet *self, run *into);
