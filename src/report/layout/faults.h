/* Tells which findings are signs of one fault, so that a check, a sign-off and the evidence for a
 * return each state it once. The caller frees no const pointer that these functions return. */
#pragma once

#include "record/run.h"

bool fault_is_slow(const finding *found);
/* Tells whether a finding is a failure that its card may be to blame for. A card is not to blame
 * for how it is set up or used. Nor does a fault of the NVLink fabric single it out, because the
 * Fabric Manager service trains the links and routes the switches. See "Fabric Manager Overview" in
 * https://docs.nvidia.com/networking/display/sgxh100/software+management */
bool fault_blames_card(const finding *found);
/* Returns the first finding about the device, other than one of speed, whose cause or kind is
 * `what`. A NULL `id` asks for a finding about no device. */
const finding *fault_find(const run *record, const char *id, const char *what);
/* Returns the name of a finding's cause, or NULL. */
const char *fault_cause(const run *record, const finding *found);
/* Returns the finding that `found` only follows from, or else `found`. A low rate follows from the
 * finding that has its cause, a slow sharded product from a device's slow product, an unfinished
 * test from the loss of its GPU, and a wrong result from the device's first that has the same
 * remedy. */
const finding *fault_origin(const run *record, const finding *found);
/* Returns a sentence that says what to do, or NULL if the message has one or none is known. */
const char *fault_remedy(const finding *found);
/* Returns a copy of the message without the slot at a PCI `address`, for the caller to free. The
 * address may be NULL. */
char *fault_message_without_slot(const finding *found, const char *address);
/* Returns a device's id, or words for the id that a case on several GPUs has. `id` may be NULL. */
const char *fault_device_name(const char *id);
/* Returns the words that follow a device's name if no more is known than its verdict. */
const char *fault_of_verdict(verdict outcome);
