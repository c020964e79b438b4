/* Tells which findings are signs of one fault, so that a check, a sign-off and the evidence for a
 * return each state it once. What these functions return belongs to the run, or is constant. */
#pragma once

#include "record/run.h"

bool fault_is_slow(const finding *found);
/* Returns the first finding about the device, other than one of speed, whose cause or kind is
 * `what`. A NULL `id` asks for a finding about no device. */
const finding *fault_find(const run *record, const char *id, const char *what);
/* Returns the name of a finding's cause, or NULL. */
const char *fault_cause(const run *record, const finding *found);
/* Returns the finding that `found` only follows from, or else `found`. A low rate follows from the
 * finding that has its cause, an unfinished test from the loss of its GPU, and a wrong result from
 * the device's first that has the same remedy. */
const finding *fault_origin(const run *record, const finding *found);
/* Returns a sentence that says what to do, or NULL if the message has one or none is known. */
const char *fault_remedy(const finding *found);
/* Returns the words that follow a device's name if no more is known than its verdict. */
const char *fault_of_verdict(verdict outcome);
