/* A fleet that is slow throughout looks normal to itself, so a rate that was held only against its
 * peers is no plain pass. */
#pragma once

#include "judge/fleet/fleet.h"

/* Gives one warning for each model whose runs said that they could not judge some of its rates. */
void unjudged_report(const fleet *self, run *into);
