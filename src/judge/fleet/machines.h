/* Tells which runs were made on one machine. A host's name is weak evidence of that, since machines
 * are cloned, and many call themselves localhost. The strong evidence is the cards: two runs are of
 * one machine if they have the same name, and the same cards in the same slots. */
#pragma once

#include "judge/fleet/fleet.h"

/* Sets each run's `machine`, and the fleet's `shared_names` and `replacements`. Keeps only the
 * newest sighting of each host and of each GPU that has not been replaced. */
void machines_identify(fleet *self);
/* Tells whether a name alone shows two runs to be of one machine. */
bool machines_name_is_enough(const fleet *self, const char *host);
/* Tells whether what one run says of `host` is about the same machine as what the other says. */
bool machines_are_same(const fleet *self, const char *host, uint32_t one, uint32_t other);
/* Returns the place in which a GPU was last seen, or NULL if it has been replaced or is unknown. */
const fleet_place *machines_find(const fleet *self, const char *identity);
bool machines_is_replaced(const fleet *self, const char *identity);
/* Returns words such as " (GPU-1a2b in runs/7.json)" if several machines share the name of the
 * place's host, which then does not say which of them to mend. Otherwise the text is empty. */
char *machines_tell_apart(const fleet *self, const fleet_place *place);
/* Does the same for a row of a table, by adding the file to it. */
void machines_tell_row_apart(const fleet *self, const fleet_place *place, json_t *row);
/* Warns of each name that several machines share. */
void machines_report(const fleet *self, run *into);
