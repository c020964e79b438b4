#include "transfer/memtest/fault.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "thread/watchdog.h"
#include "transfer/memtest/pass.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WORD_BITS = 64, MOST_BITS_NAMED = 4 };

typedef struct fault {
    const region *memory;
    const memtest_sweep *sweep;
    int64_t pass;
    utc_text time;
    memtest_tally tally, retest;
    bool counted;  /* the sweep reached the end of its range */
    bool retested; /* the second test found a wrong word, or ended without one */
} fault;

static uint64_t expected_word(const fault *self) {
    return memtest_word(self->sweep->expected, self->tally.offset / MEMTEST_WORD_BYTES);
}

/* JSON's integers cannot hold every word, so words and addresses are saved as text. */
static json_t *hex_text(uint64_t word) {
    return json_sprintf("0x%016" PRIx64, word);
}

static json_t *bit_numbers(uint64_t word) {
    json_t *numbers = json_array();
    for (int bit = 0; bit < WORD_BITS; bit++)
        if (word >> bit & 1)
            list_add(numbers, json_integer(bit));
    return numbers;
}

static json_t *evidence_of(const fault *self) {
    const memtest_tally *tally = &self->tally;
    json_t *evidence = json_object();
    props_set_text(evidence, KEY_TIME, self->time.text);
    props_set_text(evidence, "test", pass_test_name(self->sweep));
    props_set_int(evidence, "in_pass", self->pass);
    props_set(evidence, "virtual_address", hex_text(region_address(self->memory, tally->offset)));
    props_set_int(evidence, "tested_offset_bytes", (int64_t)tally->offset);
    props_set(evidence, "expected_word", hex_text(expected_word(self)));
    props_set(evidence, "found_word", hex_text(tally->found));
    props_set(evidence, "differing_bits", bit_numbers(expected_word(self) ^ tally->found));
    props_set_int(evidence, "wrong_words", (int64_t)tally->wrong_words);
    props_set_bool(evidence, "all_counted", self->counted);
    props_set(evidence, "bits_of_all_words", bit_numbers(tally->wrong_bits));
    props_set(evidence, "repeats",
              self->retested ? json_boolean(self->retest.wrong_words) : json_null());
    return evidence;
}

/* Returns "bit 5", "bits 5, 9" or "31 bits, 0x...", for the caller to free. */
static char *bits_text(uint64_t bits) {
    int count = __builtin_popcountll(bits);
    if (count == 0 || count > MOST_BITS_NAMED)
        return xformat("%d bits, 0x%016" PRIx64, count, bits);
    char *text = xformat("bit%s %d", count == 1 ? "" : "s", __builtin_ctzll(bits));
    while ((bits &= bits - 1)) {
        char *longer = xformat("%s, %d", text, __builtin_ctzll(bits));
        free(text);
        text = longer;
    }
    return text;
}

static status publish(trial *subject, const fault *self) {
    const memtest_tally *tally = &self->tally;
    char *bits = bits_text(expected_word(self) ^ tally->found);
    const char *repeats = !self->retested ? "it is not known whether it repeats"
                          : self->retest.wrong_words
                              ? "it repeats when the test is run again"
                              : "it did not repeat when the test was run again";
    status outcome =
        fail(STATUS_WRONG,
             "the word at 0x%" PRIx64 " (offset %llu of the tested memory) is 0x%016llx, not "
             "0x%016" PRIx64 " (%s); %s%llu word%s wrong in the test \"%s\" of pass %" PRId64
             ", at %s; %s",
             region_address(self->memory, tally->offset), tally->offset, tally->found,
             expected_word(self), bits, self->counted ? "" : "at least ", tally->wrong_words,
             tally->wrong_words == 1 ? " was" : "s were", pass_test_name(self->sweep), self->pass,
             self->time.text, repeats);
    free(bits);
    props_set(subject->result->details, "memory_fault", evidence_of(self));
    result_reject(subject->result, RESULT_WRONG, error_text());
    trial_publish(subject);
    trial_status(subject, "WRONG: %s", error_text());
    return outcome;
}

/* Stops after the first batch that has a wrong word, and leaves the rest in `left`. */
static status sweep_until_wrong(const fault *self, region_range *left, memtest_tally *tally) {
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && left->start < left->end && tally->wrong_words == 0)
        outcome = region_sweep_batch(self->memory, self->sweep, left, tally);
    return outcome;
}

/* All of the memory is written and swept again. Rewriting only the wrong word would clear a fault
 * that a write to another address causes, such as an aliased address line. */
static status retest(fault *self) {
    region_range left = region_whole(self->memory);
    watchdog_step("testing whether a memory fault repeats");
    status outcome = region_write(self->memory, self->sweep->expected, left);
    return outcome == STATUS_OK ? sweep_until_wrong(self, &left, &self->retest) : outcome;
}

status fault_search(trial *subject, const region *memory, const memtest_sweep *sweep,
                    region_range range, int64_t pass) {
    fault self = {.memory = memory, .sweep = sweep, .pass = pass};
    status outcome = sweep_until_wrong(&self, &range, &self.tally);
    if (self.tally.wrong_words == 0)
        return outcome;
    self.time = clock_utc();
    self.counted = range.start == range.end;
    publish(subject, &self);
    /* Whatever goes wrong from here on leaves the fault as it has been published. */
    if (region_sweep(memory, sweep, range, &self.tally) == STATUS_OK) {
        self.counted = true;
        publish(subject, &self);
        self.retested = retest(&self) == STATUS_OK;
    }
    return publish(subject, &self);
}
