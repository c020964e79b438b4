#include "judge/versus/matching.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

/* Setups that agree in nothing are each held against each, unless that makes more pairs than this.
 */
enum { MOST_CROSSED_PAIRS = 1024 };

typedef struct candidate {
    const side_entry *entry;
    bool is_of_b;
    char *value; /* of the field that is being looked at */
} candidate;

static int by_value(const void *left, const void *right) {
    const candidate *x = left, *y = right;
    return strcmp(x->value, y->value);
}

static void add_match(match_list *list, const side_entry *a, const side_entry *b) {
    list->items = xgrow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = (match){.a = a, .b = b};
}

static size_t count_of_b(const candidate *all, size_t count) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += all[i].is_of_b;
    return found;
}

static bool sizes_agree(const side_entry *a, const side_entry *b) {
    return (a->size_is_incidental && b->size_is_incidental) ||
           json_equal(side_setup_field(a, SETUP_SIZE), side_setup_field(b, SETUP_SIZE));
}

static void match_each_with_each(match_list *list, const candidate *all, size_t count) {
    size_t of_b = count_of_b(all, count), pairs = of_b * (count - of_b);
    for (const candidate *x = all; x < all + count; x++) {
        bool has_partner = false;
        for (const candidate *y = all; pairs && pairs <= MOST_CROSSED_PAIRS && y < all + count; y++)
            if (x->is_of_b != y->is_of_b && sizes_agree(x->entry, y->entry)) {
                has_partner = true;
                if (y->is_of_b)
                    add_match(list, x->entry, y->entry);
            }
        if (!has_partner)
            add_match(list, x->is_of_b ? NULL : x->entry, x->is_of_b ? x->entry : NULL);
    }
}

/* The candidates that share a value of the field with the other side go on together, and so do all
 * the rest. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as a setup has fields. */
static void match_from(match_list *list, const candidate *given, size_t count, setup_field field) {
    if (field == SETUP_FIELDS || count <= 2) {
        match_each_with_each(list, given, count);
        return;
    }
    candidate *all = xcalloc(count, sizeof *all), *rest = xcalloc(count, sizeof *rest);
    size_t rest_count = 0;
    for (size_t i = 0; i < count; i++) {
        all[i] = given[i];
        all[i].value = json_dumps(side_setup_field(all[i].entry, field), JSON_ENCODE_ANY);
        require_zero(!all[i].value, "json_dumps");
    }
    qsort(all, count, sizeof *all, by_value);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_value(&all[first], &all[end]) == 0)
            end++;
        size_t of_b = count_of_b(all + first, end - first);
        if (of_b > 0 && of_b < end - first)
            match_from(list, all + first, end - first, field + 1);
        else
            for (size_t i = first; i < end; i++)
                rest[rest_count++] = all[i];
    }
    match_from(list, rest, rest_count, field + 1);
    for (size_t i = 0; i < count; i++)
        free(all[i].value);
    free(rest);
    free(all);
}

unsigned matching_varying_fields(const side_entry *entries, size_t count) {
    unsigned varying = 0;
    for (size_t i = 1; i < count; i++)
        for (setup_field field = 0; field < SETUP_FIELDS; field++)
            if (!json_equal(side_setup_field(&entries[0], field),
                            side_setup_field(&entries[i], field)))
                varying |= 1U << field;
    return varying;
}

/* Moves *next past the side's entries of that work, which become candidates. Returns the fields in
 * which they differ. */
static unsigned take_work(const side *from, size_t *next, const side_entry *work, bool is_of_b,
                          candidate *all, size_t *count) {
    size_t first = *next;
    for (; *next < from->entry_count && side_compare_work(&from->entries[*next], work) == 0;
         ++*next)
        all[(*count)++] = (candidate){.entry = &from->entries[*next], .is_of_b = is_of_b};
    return *next > first ? matching_varying_fields(&from->entries[first], *next - first) : 0;
}

static int compare_sizes(size_t x, size_t y) {
    return (x > y) - (x < y);
}

/* Within a benchmark, the cases keep the order in which they were measured. */
static int by_showing_order(const void *left, const void *right) {
    const match *p = left, *q = right;
    const side_entry *x = p->a ? p->a : p->b, *y = q->a ? q->a : q->b;
    int order = compare_sizes(!p->a, !q->a);
    order = order ? order : compare_sizes(x->kind, y->kind);
    order = order ? order
                  : strcmp(props_text(x->work, KEY_BENCHMARK), props_text(y->work, KEY_BENCHMARK));
    order = order ? order : compare_sizes(x->position, y->position);
    order = order ? order : strverscmp(x->key, y->key);
    return order ? order : strverscmp(p->b ? p->b->key : "", q->b ? q->b->key : "");
}

match_list matching_of(const side *a, const side *b) {
    match_list list = {0};
    candidate *all = xcalloc(a->entry_count + b->entry_count + 1, sizeof *all);
    for (size_t i = 0, j = 0; i < a->entry_count || j < b->entry_count;) {
        bool a_is_next =
            j == b->entry_count ||
            (i < a->entry_count && side_compare_work(&a->entries[i], &b->entries[j]) < 0);
        const side_entry *work = a_is_next ? &a->entries[i] : &b->entries[j];
        size_t count = 0, first = list.count;
        unsigned varying = take_work(a, &i, work, false, all, &count);
        varying |= take_work(b, &j, work, true, all, &count);
        match_from(&list, all, count, 0);
        for (; first < list.count; first++)
            list.items[first].varying = varying;
    }
    free(all);
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, by_showing_order);
    return list;
}
