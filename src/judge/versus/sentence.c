#include "judge/versus/sentence.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "judge/thresholds.h"
#include "record/versus.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 80 };

static const char *const kind_names[] = {
    [CASE_WHOLE_MODEL] = "the model", [CASE_PRODUCT] = "products",       [CASE_MEMORY] = "memory",
    [CASE_COPY] = "copies",           [CASE_COLLECTIVE] = "collectives",
};

/* A tally sums the logarithms of some rows. Start it zeroed. */
typedef struct tally {
    double count, ratios, margins;
    double per_watt; /* NaN if any row lacks it */
    double lowest, highest;
    double highest_low, lowest_high; /* of the rows' intervals */
    const match *first;
    bool has_several_kinds, has_several_setups;
} tally;

static bool have_same_models(const match *x, const match *y) {
    return json_equal(side_setup_field(x->a, SETUP_MODEL), side_setup_field(y->a, SETUP_MODEL)) &&
           json_equal(side_setup_field(x->b, SETUP_MODEL), side_setup_field(y->b, SETUP_MODEL));
}

static void tally_add(tally *self, const match *pair, const json_t *row) {
    double ratio = log(pair->b->estimate.rate) - log(pair->a->estimate.rate);
    double margin = fmax(log(props_real(row, KEY_RATIO_HIGH)) - ratio, 0);
    if (!self->first)
        *self = (tally){.first = pair,
                        .lowest = INFINITY,
                        .highest = -INFINITY,
                        .highest_low = -INFINITY,
                        .lowest_high = INFINITY};
    self->count++;
    self->ratios += ratio;
    self->margins += margin;
    self->per_watt += log(props_real(row, KEY_RATIO_PER_WATT));
    self->lowest = fmin(self->lowest, ratio);
    self->highest = fmax(self->highest, ratio);
    self->highest_low = fmax(self->highest_low, ratio - margin);
    self->lowest_high = fmin(self->lowest_high, ratio + margin);
    self->has_several_kinds |= pair->a->kind != self->first->a->kind;
    self->has_several_setups |= !have_same_models(pair, self->first) ||
                                pair->varying & (1U << SETUP_ENGINE | 1U << SETUP_THREADS);
}

/* Tells whether two cases have ratios that clearly differ, so that a mean alone would mislead. */
static bool cases_disagree(const tally *self) {
    return self->highest_low - self->lowest_high > -log(LIKE_WARN_SHARE);
}

/* The cases were measured on the same devices, so their errors are not taken to cancel. One noisy
 * case must not hide another that is clearly faster or slower. */
static bool is_level(const tally *self) {
    return fabs(self->ratios) <= self->margins &&
           fmax(self->highest_low, -self->lowest_high) <= -log(LIKE_WARN_SHARE);
}

/* Gives 0.87, 1.03, 1.5, 2.0 or 340 for a ratio's logarithm. */
static short_text ratio_text(double logarithm) {
    double ratio = exp(logarithm);
    short_text shown;
    if (!(ratio >= 0.095 && ratio < 1e5)) {
        snprintf(shown.text, sizeof shown.text, "%.2g", ratio);
        return shown;
    }
    long hundredths = lround(100 * ratio);
    int digits = ratio >= 9.95                                                 ? 0
                 : ratio >= 1.95 || (hundredths > 100 && hundredths % 10 == 0) ? 1
                                                                               : 2;
    snprintf(shown.text, sizeof shown.text, "%.*f", digits, ratio);
    return shown;
}

static short_text mean_text(const tally *self) {
    return ratio_text(self->ratios / self->count);
}

/* Returns the mean, or the range if the cases disagree. */
static char *span_text(const tally *self) {
    if (!cases_disagree(self))
        return xformat("%s×", mean_text(self).text);
    return xformat("%s-%s×", ratio_text(self->lowest).text, ratio_text(self->highest).text);
}

/* Returns the longest of the ways to put the ratio per watt between `start` and `end` that fits, or
 * else the sentence without it. Frees `start`. */
static char *with_power(char *start, const tally *rows, const char *end) {
    static const char *const ways[][2] = {
        {", at ", "× the work per watt"}, {", at ", "× per watt"}, {" (", "× per watt)"}};
    char *sentence = NULL;
    for (size_t i = *end ? 2 : 0; i < COUNT_OF(ways) && isfinite(rows->per_watt) && !sentence;
         i++) {
        sentence = xformat("%s%s%s%s%s", start, ways[i][0],
                           ratio_text(rows->per_watt / rows->count).text, ways[i][1], end);
        if (strlen(sentence) > MOST_BYTES)
            xreplace(&sentence, NULL);
    }
    sentence = sentence ? sentence : xformat("%s%s", start, end);
    free(start);
    return sentence;
}

static const char *subject_of(const tally *self, const char *mixture) {
    return self->has_several_kinds ? mixture : kind_names[self->first->a->kind];
}

static char *sentence_of_two(const tally *products, const tally *transfers) {
    char *first = span_text(products), *second = span_text(transfers);
    char *end = xformat(", %s on %s", second, subject_of(transfers, "transfers"));
    char *sentence =
        with_power(xformat("B is %s as fast as A on %s", first, subject_of(products, "products")),
                   products, end);
    free(end);
    free(second);
    free(first);
    return sentence;
}

static char *sentence_of(const tally *all, const tally *products, const tally *transfers) {
    /* A transfer says little about power, so the products speak for it if there are any. */
    const tally *loaded = products->first ? products : transfers;
    const char *subject =
        !all->has_several_kinds && all->first->a->kind == CASE_WHOLE_MODEL ? " on the model" : "";
    if (!cases_disagree(all) && is_level(all))
        return with_power(xformat("B is level with A%s (%s×)", subject, mean_text(all).text),
                          loaded, "");
    if (!cases_disagree(all))
        return with_power(xformat("B is %s× as fast as A%s", mean_text(all).text, subject), loaded,
                          "");
    if (all->has_several_setups)
        return xformat("B is %s× to %s× as fast as A, depending on the case and the setup",
                       ratio_text(all->lowest).text, ratio_text(all->highest).text);
    if (products->first && transfers->first)
        return sentence_of_two(products, transfers);
    return with_power(xformat("B is %s× as fast as A%s (%s× to %s×%s)", mean_text(all).text,
                              subject, ratio_text(all->lowest).text, ratio_text(all->highest).text,
                              *subject ? "" : " by case"),
                      loaded, "");
}

static bool is_pair(const match *each) {
    return each->a && each->b;
}

char *versus_sentence(const match_list *matches, const json_t *rows) {
    tally all = {0}, products = {0}, transfers = {0};
    bool has_totals = false;
    for (size_t i = 0, row = 0; i < matches->count; i++) {
        const match *pair = &matches->items[i];
        if (!is_pair(pair))
            continue;
        const json_t *figures = json_array_get(rows, row++);
        /* The totals come first, and already count a model's products. */
        has_totals |= pair->a->kind == CASE_WHOLE_MODEL;
        if (has_totals && pair->a->is_part_of_model)
            continue;
        tally_add(&all, pair, figures);
        tally_add(pair->a->kind <= CASE_PRODUCT ? &products : &transfers, pair, figures);
    }
    char *sentence = all.first ? sentence_of(&all, &products, &transfers) : NULL;
    if (sentence && strlen(sentence) > MOST_BYTES) {
        free(sentence);
        sentence = xformat("B is %s× to %s× as fast as A, depending on the case",
                           ratio_text(all.lowest).text, ratio_text(all.highest).text);
    }
    return sentence;
}

static json_t *mean_row(const tally *self, json_t *group) {
    json_t *row = json_object();
    props_set_text(row, KEY_KIND, kind_names[self->first->a->kind]);
    props_set(row, KEY_A_SETUP, json_incref(json_array_get(group, 1)));
    props_set(row, KEY_B_SETUP, json_incref(json_array_get(group, 2)));
    props_set_int(row, KEY_CASE_COUNT, (int64_t)self->count);
    props_set_real(row, KEY_RATIO, exp(self->ratios / self->count));
    props_set_real(row, KEY_LOWEST_RATIO, exp(self->lowest));
    props_set_real(row, KEY_HIGHEST_RATIO, exp(self->highest));
    props_set_real(row, KEY_RATIO_PER_WATT, exp(self->per_watt / self->count));
    return row;
}

json_t *versus_means(const match_list *matches, const json_t *rows) {
    json_t *positions = json_object(), *groups = json_array(), *means = json_array();
    tally *tallies = xcalloc(json_array_size(rows) + 1, sizeof *tallies);
    for (size_t i = 0, next = 0; i < matches->count; i++) {
        const match *pair = &matches->items[i];
        if (!is_pair(pair))
            continue;
        const json_t *row = json_array_get(rows, next++);
        json_t *group = json_pack("[iOO]", (int)pair->a->kind, json_object_get(row, KEY_A_SETUP),
                                  json_object_get(row, KEY_B_SETUP));
        char *key = json_dumps(group, JSON_COMPACT);
        require_zero(!key, "json_dumps");
        if (!json_object_get(positions, key)) {
            props_set_int(positions, key, (int64_t)json_array_size(groups));
            list_add(groups, json_incref(group));
        }
        tally_add(&tallies[props_int(positions, key, 0)], pair, row);
        free(key);
        json_decref(group);
    }
    for (size_t i = 0; i < json_array_size(rows) && tallies[i].first; i++)
        list_add(means, mean_row(&tallies[i], json_array_get(groups, i)));
    free(tallies);
    json_decref(groups);
    json_decref(positions);
    return means;
}
